"""The largest jobs that isoseg accepts."""

MAX_CLASSES = 255  # A label raster is one byte a pixel, and 0 is nodata.
MAX_WINDOW = 101
MAX_BANDS = 2_000
MAX_SIDE = 4_000_000
MAX_PIXELS = 200_000_000_000
MAX_BLOCK_BYTES = 2**30  # GDAL decodes a whole block, however little of it is read.
