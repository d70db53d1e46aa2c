"""Having glibc reuse the memory of one tile for the next. Mapping it anew can take a third of a job."""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_BLOCK = 10 * 2**20
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_USUAL_MMAP_THRESHOLD = 2**17

_LOCK = threading.Lock()
_jobs = 0


@contextmanager
def reusing_blocks() -> Iterator[None]:
    # Dask sets this for its workers, and thereby stops glibc from adapting.
    pinned = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not (pinned.isdecimal() and _is_glibc()):
        np.empty(_BLOCK, np.uint8)  # Having freed one such block, glibc keeps smaller ones by itself.
        yield
        return
    _count_job(+1, int(pinned))
    try:
        yield
    finally:
        _count_job(-1, int(pinned))


def give_back() -> None:
    """Return freed memory to the system, from the midst of the heap too."""
    if _is_glibc():
        ctypes.CDLL(None).malloc_trim(0)


def _is_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def _count_job(change: int, pinned: int) -> None:
    global _jobs
    with _LOCK:
        _jobs += change
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _BLOCK if _jobs else pinned)
        libc.mallopt(_M_MMAP_THRESHOLD, _BLOCK if _jobs else _USUAL_MMAP_THRESHOLD)
