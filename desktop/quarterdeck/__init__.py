"""Quarterdeck: one coordinator a project, many workers, and a board that tells the truth."""

__version__ = "0.2.0"
