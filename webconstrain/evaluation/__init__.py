"""Scores models on labelled rows: reads the rows, has Node answer them, and reports."""
