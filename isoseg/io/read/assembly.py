"""From rasters to a scene: bands, grid, area, guesses and masks, in that order."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from isoseg.bands import Band, BandSet
from isoseg.errors import DataError
from isoseg.io import grids
from isoseg.io.read import guesses
from isoseg.io.read.area import find_area
from isoseg.io.read.layer import Layer
from isoseg.io.read.layered import LayeredScene
from isoseg.io.read.pictures import Paletted
from isoseg.io.read.quality import is_flags, quality_named
from isoseg.io.read.raster import Raster, check_size
from isoseg.io.read.rasters import open_raster
from isoseg.io.read.resampling import common_grid, on_grid
from isoseg.io.read.screens import Rule, Screen, mask_rule, zero_fill_rule
from isoseg.io.read.selection import choose_bands, listing
from isoseg.io.scene import Grid
from isoseg.options.inputs import InputOptions
from isoseg.tiles import Window

log = logging.getLogger(__name__)


class QualityBand(NamedTuple):
    raster: Raster
    channels: Sequence[int]
    rule: Rule
    covers: Sequence[Raster]
    """The rasters of the same product."""


@dataclass
class Source:
    """What was opened: the rasters in order, their quality bands, and any other files read."""

    rasters: list[Raster] = field(default_factory=list)
    quality: list[QualityBand] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    def extend(self, other: Source) -> None:
        self.rasters += other.rasters
        self.quality += other.quality
        self.files += other.files


class _Pick(NamedTuple):
    """A band on offer, and where it is stored."""

    band: Band
    raster: Raster
    channel: int


def assemble(
    name: str, source: Source, options: InputOptions, like: BandSet | None, keep_gaps: bool
) -> LayeredScene:
    offered = _offered(source.rasters)
    check_size(name, (1, 1), len(offered))
    chosen = choose_bands(name, [pick.band for pick in offered], options.bands, like)
    if options.bands is None and like is None:
        chosen = _without_flags(name, chosen)
    picks = [offered[band.number - 1] for band in chosen]

    in_use = list(dict.fromkeys(pick.raster for pick in picks))
    grid = common_grid(in_use)
    aligned = {raster: on_grid(raster, grid) for raster in in_use}
    area = find_area(options.aoi, grid, name) if options.aoi else None
    window = area.window if area else Window.whole(grid.shape)
    if like is None and len(picks) > 1:
        picks = _without_dead_bands(name, picks, aligned, window, options.guess)

    zero_fill, screens = _zero_fill(picks, aligned, grid) if options.guess else ([], [])
    if zero_fill or screens:
        log.warning(
            f"{name} has a corner that is 0 in every band, so such pixels are taken for fill; "
            "if they are data, use `guess=False`"
        )
    stacked = _stacked_quality(offered, picks) if options.quality_mask else []
    screens += _quality_screens([*source.quality, *stacked], picks, grid)
    if options.mask:
        screens.append(_mask_screen(options.mask, grid, len(picks)))
    scene = LayeredScene(
        name,
        grids.cropped(grid, window) if area else grid,
        BandSet(tuple(pick.band for pick in picks), len(offered)),
        _layers(picks, aligned, options.guess),
        origin=(window.top, window.left),
        zero_fill=zero_fill,
        screens=screens,
        area=area,
        keep_gaps=keep_gaps,
        side_files=_side_files(source, aligned, options),
    )
    _ = scene.files  # Listed now, they need not be opened again.
    scene.close()  # Hundreds of scenes may wait their turn.
    return scene


def _offered(rasters: Sequence[Raster]) -> list[_Pick]:
    stored = [(raster, *entry) for raster in rasters for entry in enumerate(raster.channels)]
    return [
        _Pick(Band(number, channel.name, channel.common_name, channel.scale, channel.offset), raster, index)
        for number, (raster, index, channel) in enumerate(stored, 1)
    ]


def _without_flags(name: str, bands: list[Band]) -> list[Band]:
    flags = [band for band in bands if is_flags(band.name)]
    if not 0 < len(flags) < len(bands):
        return bands
    log.warning(f"not clustered in {name}, as quality flags: {listing(flags)}")
    return [band for band in bands if band not in flags]


def _stacked_quality(offered: Sequence[_Pick], picks: Sequence[_Pick]) -> list[QualityBand]:
    """Quality bands that lie among the others, as in an export from Earth Engine."""
    everything = [pick.raster for pick in picks]
    return [
        QualityBand(raster, [channel], quality.rule, [raster] if len(raster.channels) > 1 else everything)
        for band, raster, channel in offered
        if is_flags(band.name)
        and (quality := quality_named(band.label))
        and all(band != pick.band for pick in picks)
    ]


def _layers(picks: Sequence[_Pick], aligned: dict[Raster, Raster], guess: bool) -> list[Layer]:
    return [
        Layer(aligned[raster], [pick.channel for pick in run], guess)
        for raster, run in groupby(picks, lambda pick: pick.raster)
    ]


def _without_dead_bands(
    name: str, picks: list[_Pick], aligned: dict[Raster, Raster], window: Window, guess: bool
) -> list[_Pick]:
    dead = {
        (layer.raster, index)
        for layer in _layers(picks, aligned, guess)
        for index in guesses.dead_channels(layer, window)
    }
    alive = [pick for pick in picks if (aligned[pick.raster], pick.channel) not in dead]
    if not alive:
        raise DataError(f"{name} has no valid pixel: every band is nodata; check `nodata` and `aoi`")
    if dead:
        dropped = listing([pick.band for pick in picks if pick not in alive])
        log.warning(f"left out of {name}, as nodata everywhere: {dropped}")
    return alive


def _zero_fill(
    picks: Sequence[_Pick], aligned: dict[Raster, Raster], grid: Grid
) -> tuple[list[list[int]], list[Screen]]:
    """Each multiband file is judged on its own corners, and single-band files together, as one."""
    groups: list[list[int]] = []
    screens: list[Screen] = []
    singles: list[int] = []
    for raster in aligned:
        positions = [position for position, pick in enumerate(picks) if pick.raster is raster]
        indexes = sorted({picks[position].channel for position in positions})
        if not indexes or not grids.is_georeferenced(raster.grid) or isinstance(raster, Paletted):
            continue
        if len(raster.channels) == 1:
            singles += positions
        elif len(indexes) > 1:
            if guesses.has_zero_corner([Layer(raster, indexes)], raster.grid.shape):
                groups.append(positions)
        else:  # One band cannot tell fill from a true 0, but the file's other bands can.
            witnesses = range(len(raster.channels))
            if guesses.has_zero_corner([Layer(raster, witnesses)], raster.grid.shape):
                screens.append(Screen(Layer(aligned[raster], witnesses), zero_fill_rule, positions))
    layers = _layers([picks[position] for position in singles], aligned, guess=False)
    if len(layers) > 1 and guesses.has_zero_corner(layers, grid.shape):
        groups.append(singles)
    return groups, screens


def _quality_screens(bands: Sequence[QualityBand], picks: Sequence[_Pick], grid: Grid) -> list[Screen]:
    return [
        Screen(Layer(on_grid(band.raster, grid), band.channels), band.rule, positions)
        for band in bands
        if (positions := [position for position, pick in enumerate(picks) if pick.raster in band.covers])
    ]


def _mask_screen(path: str, grid: Grid, bands: int) -> Screen:
    mask = open_raster(path)
    if mask.grid.transform and grid.transform and not grids.footprint(mask.grid, grid).area:
        raise DataError(f"the `mask` {mask.name} lies outside the scene; check its coordinate system")
    # A provider's quality band is almost nowhere 0, so as a plain mask it would hide nothing.
    quality = quality_named(Path(mask.name).name) if len(mask.channels) == 1 else None
    rule = quality.rule if quality and not _is_yes_or_no(mask) else mask_rule
    return Screen(Layer(on_grid(mask, grid), range(len(mask.channels))), rule, list(range(bands)))


def _is_yes_or_no(mask: Raster) -> bool:
    """As a mask that someone made from a quality band is, though it may have kept the name."""
    values = guesses.sample_channel(mask, 0, Window.whole(mask.grid.shape))
    return set(values.tolist()) <= {1, 255}


def _side_files(source: Source, in_use: Collection[Raster], options: InputOptions) -> list[str]:
    files = list(source.files)
    for raster in (raster for raster in source.rasters if raster not in in_use):
        files += raster.files()
        raster.close()
    if isinstance(options.aoi, str):
        from isoseg.io.vectors import vector_files

        files += vector_files(options.aoi)
    return files
