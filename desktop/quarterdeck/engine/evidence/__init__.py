"""What the engine finds out about a task's work: its changes, its check, and its overlaps with other tasks."""
