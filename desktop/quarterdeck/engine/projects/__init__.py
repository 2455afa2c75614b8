"""Projects, their settings and their boards."""
