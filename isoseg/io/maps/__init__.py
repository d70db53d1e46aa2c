"""Label rasters, with their metadata and side files."""
