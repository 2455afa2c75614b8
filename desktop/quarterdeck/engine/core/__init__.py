"""What runs agents: sessions, turns, requests, jobs and budgets. It knows no feature."""
