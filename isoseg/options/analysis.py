"""The options of naming, sampling, assessing and outlining a finished map."""

import os
from typing import Any

from isoseg.errors import OptionError
from isoseg.options.base import Options, option
from isoseg.options.cleanup import CleanupOptions
from isoseg.options.kinds import FLAG, INPUT_FILE, OUTPUT_FILE, TEXT, Kind, choice, integer, several
from isoseg.options.outputs import MapFileOptions, OverwriteOptions
from isoseg.options.running import LocalRunOptions, RunOptions

MAX_POINTS = 100_000
MAX_TYPICAL_PER_CLASS = 1_000
TYPICAL_PER_CLASS = 3
RANDOM_PER_CLASS = 50

_NAMES = Kind(
    lambda value: dict(value.items()) if hasattr(value, "items") else os.fspath(value),
    "the path of a CSV file, or a dict of names by class",
    "FILE",
    "input",
)
_REFERENCE = "Labelled points, polygons or a raster in any CRS, or a CSV file with lon,lat,class."


class ReferenceOptions(Options):
    """How to read a reference."""

    section = "Input"

    field: str | None = option(
        None, TEXT, "The reference's field that holds the labels. Default: class, label or name."
    )
    reference_names: Any = option(
        None,
        _NAMES,
        "A CSV file with value,name for a reference of numbers. Default: the reference's own names, or "
        "such a file beside it, called as it is or classes.csv.",
    )
    reference_crs: str | None = option(
        None,
        Kind(str, "a coordinate system", "CRS"),
        "The reference's coordinate system. Default: its own; EPSG:4326 for lon,lat; the map's for x,y.",
    )


ONE_SOURCE_OF_NAMES = "the names come from `table` or from `reference`; give one of the two"


class NameOptions(MapFileOptions, RunOptions, CleanupOptions, ReferenceOptions):
    section = "Input"

    table: Any = option(
        None, _NAMES, "A CSV file with class,name and optionally color. Equal names merge.", everyday=True
    )
    reference: str | None = option(
        None, INPUT_FILE, f"{_REFERENCE} Each class takes its commonest label.", everyday=True
    )
    save_model: str | None = option(
        None, OUTPUT_FILE, "Also save the map's model with these names, for other scenes.", everyday=True
    )

    def check(self) -> None:
        super().check()
        if self.table is not None and self.reference is not None:
            raise OptionError(ONE_SOURCE_OF_NAMES)
        if self.table is not None and (unused := ReferenceOptions.of(self).given()):
            raise OptionError(f"`{next(iter(unused))}` describes a `reference`; leave it out with `table`")


class PointsOptions(OverwriteOptions, LocalRunOptions):
    per_class: int | None = option(
        None,
        integer(1, MAX_POINTS),
        f"Points in each class. Default: {TYPICAL_PER_CLASS}, or {RANDOM_PER_CLASS} with `random`.",
        short="-n",
        everyday=True,
    )
    random: bool = option(
        False,
        FLAG,
        "Draw a stratified random sample for assess, instead of typical points for name.",
        everyday=True,
    )
    total: int | None = option(
        None,
        integer(1, MAX_POINTS),
        "With `random`, the size of the sample. Points beyond `per_class` go to the larger classes.",
    )
    seed: int = option(0, integer(0), "The seed of the choice of points.")

    def check(self) -> None:
        super().check()
        if self.total and not self.random:
            raise OptionError("`total` is the size of a random sample; add `random`, or use `per_class`")
        if (self.per_class or 0) > MAX_TYPICAL_PER_CLASS and not self.random:
            raise OptionError(f"`per_class` can be at most {MAX_TYPICAL_PER_CLASS:,}, unless with `random`")


class AssessOptions(LocalRunOptions, ReferenceOptions):
    reference: str = option(None, INPUT_FILE, _REFERENCE, everyday=True, required=True)
    match: str | None = option(
        None,
        choice("names", "values", "vote"),
        "Pair classes with labels by equal names, by equal numbers, or by a vote of half the reference, "
        "scoring the other half. Default: names if the map has any, else vote.",
    )
    probability_sample: bool = option(
        False,
        FLAG,
        "Estimate areas: the points are a random or systematic sample of the map, or of each of its classes. "
        "Samples that isoseg drew are recognised without this.",
    )
    keep_used: bool = option(False, FLAG, "Also score the places that named the map, which flatters it.")
    seed: int = option(0, integer(0), "The seed of the split into halves.")


class PolygonsOptions(OverwriteOptions, LocalRunOptions):
    only: tuple[str, ...] = option(
        (),
        several(Kind(str, "a class's number or name", "CLASS")),
        "Outline only these classes, given by number or name.",
        everyday=True,
    )
