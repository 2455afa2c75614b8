"""What Quarterdeck knows of test runners: how to get results for single tests, and what defines a check."""
