"""The public ACP registry: reading its entries, and putting their programs on disk."""
