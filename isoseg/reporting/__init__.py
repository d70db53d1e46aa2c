"""A map's web page and its preview."""
