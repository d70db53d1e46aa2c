"""Laying a reference over a map, and counting how often each class meets each label."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isoseg.analysis.census import over_tiles
from isoseg.analysis.left_out import NO_LABEL, OFF_MAP, ON_NODATA, USED, LeftOut
from isoseg.analysis.places import Origin, Places, runs_in
from isoseg.errors import DataError
from isoseg.io import grids
from isoseg.io.class_names import same_name_key
from isoseg.io.maps.reader import LabelMap
from isoseg.io.maps.writer import BLOCK_SIDE
from isoseg.io.read.area import Area
from isoseg.io.references.kinds import Areas, Points
from isoseg.io.references.opening import Reference
from isoseg.pipeline.run import Run
from isoseg.tiles import Window, tiles_over

MAX_LABELS = 1_000

_POINT_SLACK = 0.1  # Of a pixel: how far rounding or another CRS may move a copy of a point.
_LARGEST_BLOCK = 16  # Halves of an area are made of blocks, since adjacent pixels are nearly copies.


class Case(NamedTuple):
    """What the map and the reference say of a point or pixel."""

    value: int | None
    """None for a point that misses the map, which a sample's design must still count."""
    label: str
    stratum: int | None
    votes: bool = False
    """Whether it is in the half that names the classes."""


@dataclass(frozen=True)
class Comparison:
    cases: Counter[Case]
    names: dict[str, str]
    """What to call each label."""
    left_out: LeftOut
    places: Places
    """Where the cases are, if that was asked for."""

    def pairs(self, *, votes: bool = False) -> Counter[tuple[int, str]]:
        """Counts by class and by name of label, in one half."""
        pairs: Counter[tuple[int, str]] = Counter()
        for case, count in self.cases.items():
            if case.value is not None and case.votes == votes:
                pairs[case.value, self.names[case.label]] += count
        return pairs


def compare(
    run: Run,
    labels: LabelMap,
    reference: Reference,
    *,
    without: Sequence[Places] = (),
    halves: int | None = None,
    keep_places: bool = False,
) -> Comparison:
    """`halves` is a seed, with which to set half the cases aside to vote."""
    if isinstance(reference.labelled, Points):
        cases, left_out, places = _at_points(run, labels, reference.labelled, without, halves)
    else:
        overlay = _Overlay(labels, reference.labelled, without, halves, keep_places)
        cases, left_out, places = overlay.count(run, reference.name)
    if not any(case.value is not None for case in cases):
        if left_out.counts[USED]:
            raise DataError(
                f"{reference.name} named this map, so it cannot test it ({left_out.unit}: "
                f"{left_out.summary()}); label other places, such as those of isoseg points --random"
            )
        detail = f" ({left_out.unit}: {left_out.summary()})" if left_out.summary() else ""
        raise DataError(
            f"{reference.name} labels no class of {labels.name}{detail}; check its place, the order of "
            "its coordinates, and `reference_crs` (EPSG:4326 for degrees)"
        )
    counts: Counter[str] = Counter()
    for case, count in cases.items():
        counts[case.label] += count
    _check_count(len(counts), reference.name)
    return Comparison(cases, reference.names_of(counts), left_out, places)


def _check_count(labels: int, name: str) -> None:
    if labels > MAX_LABELS:
        raise DataError(f"{name} has over {MAX_LABELS:,} different labels; give a reference of classes")


def _at_points(
    run: Run, labels: LabelMap, points: Points, without: Sequence[Places], halves: int | None
) -> tuple[Counter[Case], LeftOut, Places]:
    inside = grids.falls_within(points.cols, points.rows, labels.grid)
    rows, cols = (np.where(inside, axis, -1).astype(np.int64) for axis in (points.rows, points.cols))
    values = _values_at(run, labels, rows, cols)
    mapped = np.not_equal(values, None)  # type: ignore[call-overload]
    used = np.zeros_like(mapped)
    corners = _POINT_SLACK * np.array([[-1, -1, 1, 1], [-1, 1, -1, 1]])[:, :, None]
    for places in without:
        used |= mapped & places.covers(points.cols + corners[0], points.rows + corners[1], labels.grid).any(0)
    left_out = LeftOut("points")
    for index in np.flatnonzero(~mapped):
        reason = ON_NODATA if inside[index] else OFF_MAP
        where = {"place": points.places[index], "x": float(points.x[index]), "y": float(points.y[index])}
        left_out.points.append({**where, "label": points.labels[index], "reason": reason})
        left_out.counts[reason] += 1
    left_out.counts.update({USED: int(used.sum()), NO_LABEL: points.without_label})
    strata = points.strata.of_point if points.strata else values
    votes = np.zeros_like(used)
    if halves is not None:
        groups = np.array(strata if points.strata else [same_name_key(label) for label in points.labels])
        pixels = np.where(inside, rows * labels.grid.shape[1] + cols, -1 - np.arange(len(rows)))
        for part in (mapped & ~used, ~mapped):
            votes[part] = _every_other(groups[part], pixels[part], halves)
    cases = Counter(
        Case(values[i], points.labels[i], strata[i], bool(votes[i])) for i in np.flatnonzero(~used)
    )
    runs = Area(rows[mapped], cols[mapped], cols[mapped] + 1)
    return cases, left_out, Places.none(labels.grid, "points").with_runs(runs)


def _values_at(run: Run, labels: LabelMap, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """The class at each point, as objects: None on nodata and at row -1. Only their blocks are read."""
    by_block = defaultdict(list)
    for index in np.flatnonzero(rows >= 0):
        by_block[int(rows[index]) // BLOCK_SIDE, int(cols[index]) // BLOCK_SIDE].append(index)
    groups = [members for _, members in sorted(by_block.items())]
    corners = ((rows[at].min(), cols[at].min(), rows[at].max() + 1, cols[at].max() + 1) for at in groups)
    windows = [Window(*map(int, corner)) for corner in corners]
    values = np.full(len(rows), None)
    for at, (window, tile) in zip(groups, over_tiles(run, labels.read, windows, "Comparing"), strict=True):
        found = tile[rows[at] - window.top, cols[at] - window.left]
        values[at] = np.where(labels.is_labelled(found), np.asarray(found).astype(object), values[at])
    return values


def _every_other(groups: np.ndarray, pixels: np.ndarray, seed: int) -> np.ndarray:
    """A random half of each group. Points in one pixel stay together."""
    _, first, pixel_of_point = np.unique(pixels, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(first)), groups[first]))
    return (np.argsort(order) % 2 == 0)[pixel_of_point]


class _Overlay:
    """Compares areas with a map, pixel by pixel."""

    def __init__(
        self, labels: LabelMap, areas: Areas, without: Sequence[Places], halves: int | None, keep_places: bool
    ) -> None:
        self._labels, self._areas, self._halves, self._keep_places = labels, areas, halves, keep_places
        self._origin: Origin = "warped areas" if areas.warped else "areas"
        self._without = [places.grown() if self._may_be_shifted(places) else places for places in without]

    def _may_be_shifted(self, places: Places) -> bool:
        """Whether these areas, were they a copy of `places`, could label the pixels next to them."""
        exact = places.origin == self._origin == "areas" and places.is_aligned_with(self._labels.grid)
        return places.origin != "points" and not exact

    def count(self, run: Run, name: str) -> tuple[Counter[Case], LeftOut, Places]:
        cases: Counter[Case] = Counter()
        seen: set[str] = set()
        left_out, places = LeftOut("pixels"), Places.none(self._labels.grid, self._origin)
        windows = tiles_over(self._labels.grid.shape, (BLOCK_SIDE, BLOCK_SIDE))
        for _, (found, skipped, runs) in over_tiles(run, self._count_tile, windows, "Comparing"):
            cases.update(found)
            left_out.counts.update(skipped)
            seen.update(case.label for case in found)
            _check_count(len(seen), name)
            places = places if runs is None else places.with_runs(runs)
        return cases, left_out, places

    def _count_tile(self, window: Window) -> tuple[dict[Case, int], dict[str, int], Area | None]:
        codes, labelled = self._areas.read(window)
        if not labelled.any():
            return {}, {}, None
        stored = self._labels.read(window)
        kept = mapped = labelled & self._labels.is_labelled(stored)
        for places in self._without:
            kept = kept & ~places.mask(window, self._labels.grid)
        counts = [np.count_nonzero(mask) for mask in (labelled, mapped, kept)]
        parts = {False: kept}
        if self._halves is not None:
            votes = self._voting_blocks(window, self._halves)
            parts = {False: kept & ~votes, True: kept & votes}
        cases = {
            Case(value, self._areas.label(code), value, half): count
            for half, part in parts.items()
            for value, code, count in _count_pairs(np.asarray(stored)[part], codes[part])
        }
        skipped = {ON_NODATA: int(counts[0] - counts[1]), USED: int(counts[1] - counts[2])}
        return cases, skipped, runs_in(kept, window) if self._keep_places else None

    def _voting_blocks(self, window: Window, seed: int) -> np.ndarray:
        side = int(np.clip(min(self._labels.grid.shape) // 64, 1, _LARGEST_BLOCK))
        rows, cols = (np.arange(size) // side for size in window.shape)
        coins = np.random.default_rng([seed, window.top, window.left]).random((rows[-1] + 1, cols[-1] + 1))
        return (coins < 0.5).take(cols, axis=1).take(rows, axis=0)


def _count_pairs(first: np.ndarray, second: np.ndarray) -> list[tuple[int, int, int]]:
    """Each pair of integers that occurs, and how often."""
    if not first.size:
        return []
    (first_values, first_codes), (second_values, second_codes) = _encoded(first), _encoded(second)
    keys = first_codes * np.intp(len(second_values)) + second_codes
    if len(first_values) * len(second_values) <= 2**16:
        counts = np.bincount(keys)
        keys, counts = np.flatnonzero(counts), counts[counts > 0]
    else:
        keys, counts = np.unique(keys, return_counts=True)
    places = zip(*np.divmod(keys, len(second_values)), counts.tolist(), strict=True)
    return [(first_values[i], second_values[j], count) for i, j, count in places]


def _encoded(values: np.ndarray) -> tuple[Sequence[int], np.ndarray]:
    """A list of values, and each one's place in it."""
    if values.min() >= 0 and values.max() < 256:
        return range(int(values.max()) + 1), values.astype(np.uint8, copy=False)
    distinct = np.unique(values)
    return distinct.tolist(), distinct.searchsorted(values)
