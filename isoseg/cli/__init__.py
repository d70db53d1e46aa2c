"""The isoseg command: it parses, calls the library, and prints."""

from isoseg.cli.process import main

__all__ = ["main"]
