"""Scoring candidates against labels, and explaining what was lost."""
