"""Hints that spare page faults under glibc. Mapping each tile's memory anew can take a third of a job."""

import ctypes
import mmap
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

_BLOCK = 10 * 2**20
_WORTH_A_CALL = 2**20
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_USUAL_MMAP_THRESHOLD = 2**17
_MADV_POPULATE_WRITE = 23  # Older kernels refuse it, and no harm is done.

_LOCK = threading.Lock()
_jobs = 0


@contextmanager
def reusing_blocks() -> Iterator[None]:
    # Dask sets this for its workers, and thereby stops glibc from adapting.
    pinned = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not (pinned.isdecimal() and (libc := _glibc())):
        np.empty(_BLOCK, np.uint8)  # Having freed one such block, glibc keeps smaller ones by itself.
        yield
        return
    _count_job(libc, +1, int(pinned))
    try:
        yield
    finally:
        _count_job(libc, -1, int(pinned))


def give_back() -> None:
    """Return freed memory to the system, from the midst of the heap too."""
    if libc := _glibc():
        libc.malloc_trim(0)


def resident(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An empty array whose pages are mapped in one call: half the time of a fault for each."""
    array = np.empty(shape, dtype)
    if array.nbytes >= _WORTH_A_CALL and (libc := _glibc()):
        start = array.ctypes.data
        first, middle = (
            ctypes.c_void_p(at - at % mmap.PAGESIZE) for at in (start, start + array.nbytes // 2)
        )
        state = ctypes.c_ubyte()
        libc.mincore(middle, ctypes.c_size_t(1), ctypes.byref(state))
        if not state.value & 1:  # Else it has been used before.
            libc.madvise(first, ctypes.c_size_t(array.nbytes), _MADV_POPULATE_WRITE)
    return array


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def _count_job(libc: ctypes.CDLL, change: int, pinned: int) -> None:
    global _jobs
    with _LOCK:
        _jobs += change
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _BLOCK if _jobs else pinned)
        libc.mallopt(_M_MMAP_THRESHOLD, _BLOCK if _jobs else _USUAL_MMAP_THRESHOLD)
