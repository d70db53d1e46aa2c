"""Reading scenes and writing maps. The only package that touches rasterio."""
