"""Talking to agents: messages, sessions, turns and their transcripts."""
