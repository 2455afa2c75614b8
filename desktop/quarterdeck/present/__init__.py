"""Turns records into words, diff rows and safe HTML, for every client. It uses no Qt.

What the command line needs takes plain JSON and imports no pydantic.
"""
