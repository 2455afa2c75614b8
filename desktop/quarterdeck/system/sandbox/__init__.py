"""Confines a project's agents and commands with the system's bubblewrap. The launcher applies it.

`spec.py` says what a program may reach, `layout.py` turns that into a `View` of the file system, and `bubblewrap.py`
into a command line.
"""
