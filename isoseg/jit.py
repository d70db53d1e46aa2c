"""The one way that isoseg compiles a kernel.

Kernels release the GIL and run on our own thread pool: Numba's `parallel=True` aborts or hangs
under threads or fork on some threading layers. A kernel calls only kernels of its own file,
because Numba's cache does not notice a change to a callee in another one.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk where that is possible."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        compiled.enable_caching()
    except RuntimeError:  # Neither the install nor the home folder is writable.
        pass
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper into each kernel that calls it."""
    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))
