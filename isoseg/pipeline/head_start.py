"""A shorter first run: a second process compiles the later stages while this one does the earlier.

Numba compiles one kernel at a time in a process. The two meet only in its cache on disk, so whatever
the second has not finished is compiled here as usual.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import numpy as np

from isoseg.core import isodata, kernels
from isoseg.executor import Executor
from isoseg.io.scene import Grid
from isoseg.jit import cache_is_empty
from isoseg.options.clustering import IsodataOptions
from isoseg.options.running import MIB, RunOptions
from isoseg.pipeline.budget import Demand, share_out
from isoseg.pipeline.tally import Tally
from isoseg.postprocess import sieve
from isoseg.tiles import Window

_MEMORY = 150 * MIB  # Beyond the libraries, which the processes share.


@contextmanager
def head_start(options: RunOptions, demand: Demand) -> Iterator[Demand]:
    """Start the second process if it would help and the budget has room. Yields `demand` with its share."""
    with ExitStack() as stack:
        if Executor.owns_process and cache_is_empty(kernels.assign):
            budget = share_out(options, demand)
            if budget.threads > 1 and budget.fitting_cache > _MEMORY + budget.threads * demand.per_thread:
                demand = replace(demand, fitting=demand.fitting + _MEMORY, shared=demand.shared + _MEMORY)
                with suppress(OSError):
                    stack.callback(stack.enter_context(_second_process()).kill)
        yield demand


def _second_process() -> subprocess.Popen[bytes]:
    nowhere = subprocess.DEVNULL
    # -P keeps the working folder's files from being imported.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=nowhere, stdout=nowhere, stderr=nowhere
    )


def rehearse() -> None:
    """Fit, sieve and count a little noise, with the types that a real job has."""
    features = np.random.default_rng(0).random((3, 400), np.float32)
    isodata(features.T, IsodataOptions(classes=3))
    labels = sieve((4 * features).astype(np.uint8), 10, nodata=0)
    Tally(Grid(labels.shape), 0).add(Window.whole(labels.shape), labels)


if __name__ == "__main__":
    rehearse()
