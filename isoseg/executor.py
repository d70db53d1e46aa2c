"""One bounded, ordered map on threads. `cluster.py` extends it to Dask."""

import math
import os
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

# A container's CPU time and its period, in version 2 of Linux's control groups and in version 1.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_cores(control_groups: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, in a container too."""
    cores = os.process_cpu_count() or 1
    return min(cores, _quota(control_groups) or cores)


@cache
def _quota(control_groups: Path) -> int | None:
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # No such file, or a quota of "max".
            quota, period = (
                int(word) for name in names for word in (control_groups / name).read_text().split()
            )
            if quota > 0:
                return math.ceil(quota / period)
    return None


def in_order[Item](
    submit: Callable[[Item], Any], items: Iterable[Item], most_in_flight: int
) -> Iterator[Any]:
    """Yield the results of the futures that `submit` makes of `items`, making them only as needed."""
    items = iter(items)
    pending = deque(map(submit, islice(items, most_in_flight)))
    try:
        while pending:
            result = pending.popleft().result()
            pending.extend(map(submit, islice(items, 1)))
            yield result
    finally:
        for future in pending:
            future.cancel()


class Executor:
    """Runs functions on a pool of threads. Use it in a `with` block."""

    remote_threads = 0
    """Those of a cluster, if there is one."""
    owns_process = False
    """Whether the process is isoseg's command, and not a user's program."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads

    # Made on demand: for a small table, these two would take longer than the work.
    @cached_property
    def workers(self) -> int:
        return self._threads or usable_cores()

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.workers, thread_name_prefix="isoseg")

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item], in_flight: int | None = None
    ) -> Iterator[Result]:
        """Yield `function(item)` in order, on this machine; by default, with four in flight for each thread.

        Fewer would leave a thread idle when quick items, such as a collar's, follow a slow one.
        """
        return in_order(lambda item: self._pool.submit(function, item), items, in_flight or 4 * self.workers)

    def share[Item, Result](self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """As `map`, for work of milliseconds: the caller joins in, and need not wait for threads to wake."""
        pending, results = deque(enumerate(items)), {}

        def work() -> None:
            while True:
                try:
                    index, item = pending.popleft()
                except IndexError:
                    return
                results[index] = function(item)

        helpers = [self._pool.submit(work) for _ in range(min(self.workers, len(items)) - 1)]
        try:
            work()
        finally:
            pending.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results[index] for index in range(len(items))]

    def meanwhile(self, chore: Callable[[], None]) -> Future[None]:
        """Have a thread of this machine do something that may be left undone."""
        return self._pool.submit(chore)

    def distribute[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        neighbourhood: Callable[[Item], Hashable] | None = None,
    ) -> Iterator[Result]:
        """As `map`, for picklable work that may go to a cluster.

        There, successive items of one `neighbourhood` make one task, and go where it went before.
        """
        return self.map(function, items)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        if "_pool" in vars(self):
            self._pool.shutdown(cancel_futures=True)
