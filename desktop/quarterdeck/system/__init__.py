"""The operating system: platforms, processes, atomic writes, decoding and start at login."""
