"""Options for the files that commands write."""

from collections.abc import Mapping
from typing import Any

from isoseg.options.base import Options, option
from isoseg.options.kinds import FLAG, Kind, require
from isoseg.options.running import LocalRunOptions


def _creation_options(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        value = [f"{name}={setting}" for name, setting in value.items()]
    pairs = (value,) if isinstance(value, str) else tuple(value)
    require(all(isinstance(pair, str) and pair.find("=") > 0 for pair in pairs))
    return pairs


class OverwriteOptions(Options):
    overwrite: bool = option(False, FLAG, "Replace outputs that exist already.", everyday=True)


class MapFileOptions(OverwriteOptions, LocalRunOptions):
    section = "Output"

    cog: bool = option(False, FLAG, "Write a cloud-optimised GeoTIFF, with overviews.")
    co: tuple[str, ...] = option(
        (),
        Kind(_creation_options, "NAME=VALUE", "NAME=VALUE", repeatable=True),
        "A GDAL creation option for the map, such as COMPRESS=ZSTD.",
    )
