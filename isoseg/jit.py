"""The one way that isoseg compiles a kernel.

Kernels release the GIL and run on our own thread pool: Numba's `parallel=True` aborts or hangs
under threads or fork on some threading layers. A kernel calls only kernels of its own file, and `lanes`,
because Numba's cache does not notice a change to a callee in another one.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

_compile: Any = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)


class _Cache(FunctionCache):
    """Numba's cache on disk, with a quicker start, and no failure on a full disk or a bad entry."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first imports its whole compiler and SciPy's BLAS: a third of a small job.
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # Cut short, or left by another version: unpickling can raise anything.
            with suppress(OSError):
                self.flush()

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk where that is possible.

    A kernel allocates nothing, and so needs neither reference counts nor the runtime that keeps them.
    """
    compiled = _compile(function)
    with suppress(RuntimeError):  # Neither the install nor the home folder is writable.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile into each kernel that calls it. Python cannot call it, and so needs no wrapper for it."""
    return cast(Function, _compile(function, no_cpython_wrapper=True))


def cache_is_empty(compiled: Any) -> bool:
    """Whether a kernel has a cache on disk, and nothing from its folder is there yet."""
    folder = compiled.stats.cache_path
    return folder is not None and not any(Path(folder).glob("*.nbc"))


class _CompileNote(event.Listener):
    """Says once why a run is slow."""

    said = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith("isoseg."):
            self.said = True
            logging.getLogger(__name__).warning(
                "compiling for this machine, which takes some seconds; later runs reuse the result"
            )

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNote())
