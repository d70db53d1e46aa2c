"""One bounded, ordered map, on threads or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Executor:
    """Runs functions on a pool of threads. Use it in a `with` block."""

    def __init__(self, threads: int | None = None) -> None:
        self.workers = threads or usable_cores()
        self._pool = ThreadPoolExecutor(self.workers, thread_name_prefix="isoseg")

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield `function(item)` in order, with at most two items in flight for each worker."""
        items = iter(items)
        pending = deque(self.submit(function, item) for item in islice(items, 2 * self.workers))
        try:
            while pending:
                result = pending.popleft().result()
                pending.extend(self.submit(function, item) for item in islice(items, 1))
                yield result
        finally:
            for future in pending:
                future.cancel()

    def submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        return self._pool.submit(function, item)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._pool.shutdown(cancel_futures=True)
