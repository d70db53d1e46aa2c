"""The bounded map on a Dask cluster. Scheduling and retries are Dask's."""

import pickle
import uuid
from collections.abc import Callable, Hashable, Iterable, Iterator
from compression import zstd
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, suppress
from itertools import count, groupby
from typing import Any

import isoseg
from isoseg.errors import DataError, FileError, IsosegError, needing_extra
from isoseg.executor import Executor, in_order

with needing_extra("dask", "`scheduler`"):
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

_PATIENCE = 5  # Seconds, for the scheduler and then for a first worker.
_BATCH = 4  # Tiles of a map in one task: alone, each would take as long to schedule as to clean.


class ClusterExecutor(Executor):
    """Sends tile work to a cluster, given by its scheduler's address or as a Client.

    Each task runs within `setting()`, and `tidy_up` runs on every worker at the end.
    """

    def __init__(
        self,
        threads: int,
        scheduler: Any,
        setting: Callable[[], AbstractContextManager[None]],
        tidy_up: Callable[[], None],
    ) -> None:
        super().__init__(threads)
        with ExitStack() as stack:
            self._client = (
                stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
            )
            workers = self._ready_workers()
            self._closing = stack.pop_all()
        self._setting, self._tidy_up = setting, tidy_up
        self._slots = [address for address, worker in workers.items() for _ in range(worker["nthreads"])]
        self._homes: dict[Hashable, str] = {}
        self.remote_threads = len(self._slots)
        self.worker_memory = min(worker["memory_limit"] or 2**62 for worker in workers.values())

    def _ready_workers(self) -> dict[str, Any]:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise FileError(
                "the Dask scheduler has no workers; start some with dask worker ADDRESS"
            ) from None
        try:
            # A builtin, because a worker without isoseg could not even unpickle a function of ours.
            versions = self._client.run(eval, "__import__('isoseg').__version__")
        except ImportError:
            versions = {"": "none"}
        for version in set(versions.values()) - {isoseg.__version__}:
            raise DataError(
                f"a Dask worker has isoseg {version}; install {isoseg.__version__} on every worker"
            )
        return self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]

    def distribute[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        neighbourhood: Callable[[Item], Hashable] | None = None,
    ) -> Iterator[Result]:
        def submit(batch: tuple[Hashable, Iterable[Item]]) -> Any:
            place, members = batch
            # A worker keeps what it decoded for the sample, so it should label the same place.
            home = (
                self._homes.setdefault(place, self._slots[len(self._homes) % len(self._slots)])
                if neighbourhood
                else None
            )
            work, key = _packed((self._setting, function, list(members))), f"isoseg-{uuid.uuid4().hex}"
            return self._client.submit(
                _run_packed, work, key=key, workers=home, allow_other_workers=bool(home)
            )

        numbers = count()
        batches = groupby(items, neighbourhood or (lambda _: next(numbers) // _BATCH))
        try:
            for batch in in_order(submit, batches, 2 * self.remote_threads):
                for result in map(_unpacked, batch):
                    if isinstance(result, IsosegError):
                        raise type(result)(
                            f"on a Dask worker, which must see the input at the same path: {result}"
                        )
                    yield result
        except (CancelledError, KilledWorker, CommClosedError) as error:
            raise FileError(f"the Dask cluster failed ({type(error).__name__}); see its logs") from error

    def __exit__(self, *exception: Any) -> None:
        super().__exit__(*exception)
        with self._closing, suppress(OSError):
            if self._client.status == "running":
                self._client.run(self._tidy_up, on_error="ignore")


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=_PATIENCE, set_as_default=False)
    except OSError, ValueError:
        raise FileError(
            f"no Dask scheduler answers at {address}; check `scheduler`, as in tcp://host:8786"
        ) from None


def _packed(value: Any) -> bytes:
    return zstd.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), level=1)


def _unpacked(packed: bytes) -> Any:
    return pickle.loads(zstd.decompress(packed))


def _run_packed(work: bytes) -> list[bytes]:
    setting, function, items = _unpacked(work)
    try:
        with setting():
            return [_packed(function(item)) for item in items]
    except IsosegError as error:  # Raised, it would lose its class on the way back.
        return [_packed(error)]
