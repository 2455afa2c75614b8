"""Joins tasks, evidence and merging. `service.Tasks` is the one way in for handlers and tools."""
