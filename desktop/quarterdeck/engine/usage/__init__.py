"""Spending, agents' usage limits and the summary on return."""
