"""Readers of what runners write. Each turns one report into cases, or raises `Unreadable`."""
