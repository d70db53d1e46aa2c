"""Every option's default, help and validation. Standard library only."""
