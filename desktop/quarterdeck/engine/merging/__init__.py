"""Moves a task's work onto its base, and takes it off again."""
