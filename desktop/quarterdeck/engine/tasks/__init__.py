"""What every part of a task's life needs: its rows, its phase, its worktree, its commands and its place in line."""
