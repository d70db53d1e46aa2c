"""Timing commands and calls, in turns, so that a drift in the machine's speed hits all alike."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("isoseg")
Job = list | Callable[[], object]
"""A command's words, timed as a whole process; or a function, timed in this one."""

# A child starts with its parent's peak memory on record, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    mebibytes: float | None = None


def once(job: Job, **environment: str) -> Timing:
    if callable(job):
        start = time.perf_counter()
        job()
        return Timing(time.perf_counter() - start)
    words = [sys.executable, "-S", "-c", _MEASURE, *map(str, job)]
    seconds, peak = subprocess.check_output(words, env=os.environ | environment).split()
    return Timing(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def typical(turns: Sequence[Timing]) -> Timing:
    """The median time, and the most memory."""
    return Timing(statistics.median(t.seconds for t in turns), max(t.mebibytes or 0 for t in turns))


@dataclass(frozen=True)
class Bench:
    folder: Path
    repeats: int

    @property
    def output(self) -> Path:
        return self.folder / "out.tif"

    def isoseg(self, command: str, *words: object, output: Path | None = None) -> list:
        return [PROGRAM, command, *words, "-o", output or self.output, "--overwrite", "-q"]

    def peer(self, name: str, *words: object) -> list:
        return [
            sys.executable,
            Path(__file__).with_name("peers.py"),
            name,
            *words,
            "-o",
            self.folder / "peer.tif",
        ]

    def compare(self, ours: dict[str, Job], peers: dict[str, Job]) -> None:
        """Print a row of warm medians for each of `ours` beside each of `peers`."""
        jobs = [*ours.values(), *peers.values()]
        for job in jobs if callable(jobs[-1]) else ours.values():
            once(job)
        rounds = [[_settled(job) for job in jobs] for _ in range(self.repeats)]
        medians = [typical(turns) for turns in zip(*rounds, strict=True)]
        for case, own in zip(ours, medians, strict=False):
            for peer, other in zip(peers, medians[len(ours) :], strict=True):
                print_row(case, own, peer, other)


def _settled(job: Job) -> Timing:
    if not callable(job):
        return once(job)
    time.sleep(0.25)  # OpenMP's and BLAS's threads spin for a while after the previous job.
    first = once(job)
    return Timing(
        statistics.median(
            [first.seconds, *(once(job).seconds for _ in range(min(20, int(0.1 / first.seconds))))]
        )
    )


HEADER = "| Case | isoseg, s | MiB | Beside | s | Ratio |\n|---|--:|--:|---|--:|--:|"


def print_row(case: str, own: Timing, peer: str = "", other: Timing | None = None) -> None:
    memory = f"{own.mebibytes:.0f}" if own.mebibytes else ""
    beside = f"{other.seconds:.3g} | {other.seconds / own.seconds:.2f}" if other else " | "
    print(f"| {case} | {own.seconds:.3g} | {memory} | {peer} | {beside} |", flush=True)
