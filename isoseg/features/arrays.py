"""Arrays as kernels like them."""

import numpy as np


def for_kernels(array: np.ndarray) -> np.ndarray:
    """The same values, C-contiguous and of a type that Numba takes."""
    dtype = array.dtype.newbyteorder("=")
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        dtype = np.dtype(np.float64)
    return np.ascontiguousarray(array, dtype)
