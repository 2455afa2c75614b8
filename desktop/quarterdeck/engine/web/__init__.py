"""Runs the web client's process, and decides which devices it lets in."""
