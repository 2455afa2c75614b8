"""Compares a candidate with its start, test by test. `verdict.Comparison` is the way in."""
