"""overhead.py's half in QGIS. The plugin's time runs until the styled map is in the project."""

import os
import sys
import time
from importlib import import_module
from pathlib import Path
from statistics import median

import_module("startup")

from kit import OLINDA, add_raster, cli, run  # noqa: E402
from qgis.core import Qgis  # noqa: E402

ROUNDS = 7


def seconds(action, *arguments, **keywords):
    start = time.perf_counter()
    action(*arguments, **keywords)
    return time.perf_counter() - start


folder, *rasters = sys.argv[1:]
for raster in map(Path, rasters or [OLINDA]):
    layer, arguments = (
        add_raster(raster.absolute()),
        ("classify", raster, "-o", f"{folder}/map.tif", "--overwrite"),
    )
    cli(*arguments)  # Compiles, and warms the disk's cache.
    pairs = [
        (seconds(cli, *arguments, as_json=False), seconds(run, "classify", INPUT=layer))
        for _ in range(ROUNDS)
    ]
    command, plugin = map(median, zip(*pairs, strict=True))
    print(
        f"QGIS {Qgis.version()}, {raster.name}, medians of {ROUNDS}: command {command:.2f} s, "
        f"plugin {plugin:.2f} s, overhead {plugin - command:+.2f} s",
        flush=True,
    )
os._exit(0)
