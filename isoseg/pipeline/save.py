"""Writing a finished map, with its side files and the areas of its classes."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path

from isoseg.errors import DataError
from isoseg.io.maps.record import MapRecord
from isoseg.io.maps.side_files import write_side_files
from isoseg.io.maps.writer import Layout, Tiles, write_raster
from isoseg.io.scene import Grid
from isoseg.legend import Legend
from isoseg.options.outputs import MapFileOptions
from isoseg.pipeline.tally import Tally
from isoseg.results import ClassArea, MapResult
from isoseg.staging import final_path


def own_layout(grid: Grid, record: MapRecord) -> Layout:
    """The layout of isoseg's maps: bytes, 0 for nodata, and the legend's palette."""
    palette = {0: (0, 0, 0, 0)} | {item.value: (*item.rgb, 255) for item in record.legend}
    return Layout(grid, palette=palette, tags=record.to_tags())


def with_record(layout: Layout, record: MapRecord) -> Layout:
    return replace(layout, tags=layout.tags | record.to_tags())


def save_map(
    draft: Path,
    layout: Layout,
    tiles: Tiles,
    legend: Legend | Callable[[Iterable[int]], Legend],
    options: MapFileOptions,
) -> MapResult:
    """Write a map to a draft from `draft_map`. `legend` may be a function of the values found."""
    tally = Tally(layout.grid, layout.nodata)
    write_raster(draft, layout, tally.passing(tiles), options)
    result = summarise(final_path(draft), tally, legend(tally.values) if callable(legend) else legend)
    write_side_files(draft, result.classes)
    return result


def summarise(path: Path, tally: Tally, legend: Legend) -> MapResult:
    labelled = sum(tally.pixels[value] for value in tally.values)
    if not labelled:
        raise DataError(f"there is no valid pixel for {path}; check the input's nodata and masks")
    classes = tuple(
        ClassArea(
            **asdict(item),
            pixels=tally.pixels[item.value],
            share=tally.pixels[item.value] / labelled,
            hectares=tally.hectares(item.value),
        )
        for item in legend
    )
    return MapResult(path, classes, tally.pixels[None], tally.hectares(None))
