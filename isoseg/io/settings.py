"""GDAL's process-wide settings."""

from collections.abc import Iterator
from contextlib import contextmanager

from rasterio.env import get_gdal_config, set_gdal_config


@contextmanager
def block_cache_limit(size: int) -> Iterator[None]:
    """Hold GDAL's cache of decoded blocks, by default 5% of the machine's memory, to `size` bytes."""
    before = get_gdal_config("GDAL_CACHEMAX")
    set_gdal_config("GDAL_CACHEMAX", size)
    try:
        yield
    finally:
        set_gdal_config("GDAL_CACHEMAX", before)
