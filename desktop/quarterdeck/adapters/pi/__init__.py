"""Pi, driven through its RPC mode."""
