"""Pixels to feature vectors, on arrays only."""
