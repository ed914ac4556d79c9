"""Step two: what every sheet, row and column is. All guessing is here."""
