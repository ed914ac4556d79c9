"""What comes out of a study: records to analyse, exports, and results that are kept."""
