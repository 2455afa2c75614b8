"""The operating system: platforms, processes, atomic writes and start at login."""
