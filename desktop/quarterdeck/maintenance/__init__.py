"""Backups and diagnostics. They work without an engine."""
