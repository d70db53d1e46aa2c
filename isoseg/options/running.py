"""Options that change how a job runs, and never its result."""

import re
from typing import Any

from isoseg.options.base import Options, option
from isoseg.options.kinds import Kind, integer, require, to_integer

MIB = 2**20
DEFAULT_MEMORY = 1000 * MIB
MOST_UNASKED_MEMORY = 4096 * MIB


def _byte_count(value: Any) -> int:
    size = re.fullmatch(r"(\d+\.?\d*) *([KMGT])(?:I?B)?", str(value).strip().upper())
    count = int(float(size[1]) * 1024 ** ("KMGT".index(size[2]) + 1)) if size else to_integer(value)
    require(count > 0)
    return count


def _scheduler(value: Any) -> Any:
    require(isinstance(value, str) or hasattr(value, "submit"))
    return value


class LocalRunOptions(Options):
    section = "Running"

    threads: int | None = option(None, integer(1, 1024), "Threads to use. Default: one for each usable core.")
    tile_size: int | None = option(
        None,
        integer(8, 16384, "PIXELS"),
        "Side of the tiles that are worked on. Default: follows the file's blocks.",
    )
    memory: int | str | None = option(
        None,
        Kind(_byte_count, "a size such as 400M or 2G", "SIZE"),
        f"Memory budget for the whole process, such as 400M. Default: {DEFAULT_MEMORY // MIB}M, "
        f"or up to {MOST_UNASKED_MEMORY // 2**30}G for a job that cannot do with less.",
    )


class RunOptions(LocalRunOptions):
    section = "Running"

    scheduler: Any = option(
        None,
        Kind(_scheduler, "an address such as tcp://host:8786, or a Client", "ADDRESS"),
        "Work on the Dask cluster of this scheduler. Its workers must see the input at the same path.",
    )
