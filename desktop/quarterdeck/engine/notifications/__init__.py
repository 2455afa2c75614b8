"""Tells the person what needs them when no window is open, and keeps the machine awake while work runs."""
