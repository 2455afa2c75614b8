"""Keeps the board true when people use git themselves."""
