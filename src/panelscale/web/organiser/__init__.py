"""The pages on which the organiser sets up a study, and ends it."""
