"""From rasters to a scene: reading, aligning, choosing bands and telling data from fill."""
