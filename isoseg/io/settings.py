"""GDAL's process-wide settings."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rasterio.env import get_gdal_config, set_gdal_config

_LOCK = threading.Lock()
_sizes_before: list[int] = []  # One for each job under way; the first is the user's own.


@contextmanager
def block_cache_limit(size: int) -> Iterator[None]:
    """Hold GDAL's cache of decoded blocks, by default 5% of the machine's memory, to `size` bytes."""
    with _LOCK:
        _sizes_before.append(get_gdal_config("GDAL_CACHEMAX"))
        set_gdal_config("GDAL_CACHEMAX", size)
    try:
        yield
    finally:
        with _LOCK:
            set_gdal_config("GDAL_CACHEMAX", _sizes_before.pop())
