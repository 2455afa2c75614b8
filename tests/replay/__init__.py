"""Puts the commits of a real repository, and breaks planted in it, through the engine as tasks."""
