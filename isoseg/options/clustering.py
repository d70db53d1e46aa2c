"""The settings of ISODATA, shared by the commands and the estimator."""

import math
import os
from typing import Any

from isoseg.errors import OptionError
from isoseg.options.base import Options, option
from isoseg.options.kinds import Kind, choice, integer, number, require, several, to_integer

INIT_METHODS = ("k-means++", "random", "pca")
Centres = tuple[tuple[float, ...], ...]


def _count_or_range(value: Any) -> int | tuple[int, int]:
    if isinstance(value, str) and "-" in value:
        value = value.split("-")
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        return integer(1).parse(value)
    low, high = map(to_integer, (min(value), max(value)) if isinstance(value, range) else value)
    require(1 <= low <= high)
    return low if low == high else (low, high)


def _start(value: Any) -> str | Centres:
    if isinstance(value, str | os.PathLike):
        text = os.fspath(value)
        return text.lower() if text.lower() in INIT_METHODS else text
    rows = value.to_numpy() if hasattr(value, "to_numpy") else value
    centres = tuple(tuple(map(float, row)) for row in rows)
    require(len({len(row) for row in centres}) == 1 and len(centres[0]) > 0)
    require(all(math.isfinite(item) for row in centres for item in row))
    return centres


class IsodataOptions(Options):
    section = "Fit"

    classes: int | tuple[int, int] | None = option(
        None,
        Kind(_count_or_range, "a count such as 8, or a range: 5-12, or (5, 12) in Python", "N|LOW-HIGH"),
        "How many classes: a count, or a range to choose from. By default the data decide.",
        short="-k",
        everyday=True,
    )
    algorithm: str = option(
        "guarded",
        choice("guarded", "classic"),
        "guarded takes its thresholds from the data and undoes bad moves; classic is the textbook procedure.",
    )
    init: str | tuple[tuple[float, ...], ...] = option(
        "k-means++",
        Kind(_start, f"one of {', '.join(INIT_METHODS)}, or centres in rows of equal length", "METHOD|FILE"),
        "The starting centres: k-means++, random, pca, or a CSV file with one centre in each row.",
    )
    initial_clusters: int | None = option(
        None,
        integer(1),
        "How many centres to start from, unless they are given. By default, the count asked for.",
    )
    n_init: int = option(1, integer(1), "Run from this many starts and keep the best.")
    min_cluster_size: float | None = option(
        None, number(0), "Discard clusters with fewer samples than this; a value below 1 is a share."
    )
    split_std: tuple[float, ...] | None = option(
        None,
        several(number(0)),
        "Split only clusters with a standard deviation above this: one value, or one for each feature.",
    )
    split_offset: float = option(
        0.5, number(0), "classic: the halves of a split start this many standard deviations from its centre."
    )
    merge_distance: float | None = option(None, number(0), "Merge centres that are closer than this.")
    max_merges: int | None = option(
        None, integer(0), "The most pairs to merge in one iteration. By default 2 for classic, else no limit."
    )
    max_iter: int | None = option(
        None, integer(1), "The most iterations. By default 20 for classic and 300 for guarded."
    )
    tol: float = option(
        1e-5,
        number(0, 1),
        "guarded: centres have settled when moving them lowers the error by less than this share.",
    )
    metric: str = option(
        "euclidean",
        choice("euclidean", "mahalanobis"),
        "mahalanobis gives each cluster its own shape, which suits elongated ones.",
    )
    seed: int = option(0, integer(0), "The seed of every random choice.")

    def check(self) -> None:
        super().check()
        if self.split_offset == 0:
            raise OptionError("`split_offset` 0 would put both halves of a split in one place; try 0.5")
