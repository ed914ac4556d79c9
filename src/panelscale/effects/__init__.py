"""The graded response model with effects of conditions, raters, patients and facts about cases."""
