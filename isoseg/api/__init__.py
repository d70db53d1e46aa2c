"""The public functions. Their keywords are the command line's options."""
