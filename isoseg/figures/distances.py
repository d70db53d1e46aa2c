"""How far apart the classes lie."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap

from isoseg.analysis.embedding import NAMES, Components, by_neighbours, check_embedding
from isoseg.analysis.separability import jeffries_matusita
from isoseg.figures.style import (
    INK,
    MOST_LISTED,
    MUTED,
    as_written,
    axes_for,
    caption,
    class_id,
    class_legend,
    line_color,
)
from isoseg.figures.subjects import sample_of
from isoseg.legend import Legend

_ALIKE_TO_DISTINCT = LinearSegmentedColormap.from_list(
    "alike", [(0, "#7a1f12"), (0.5, "#dd6b33"), (0.85, "#fbd9a8"), (1, "#f5f7f9")]
)
_DISTANCE = "Jeffries-Matusita distance"
_MOST_WRITTEN = 12
_POINTS = 2400


def separability(data: Any, classes: Any = None, *, ax: Axes | None = None) -> Axes:
    """The Jeffries-Matusita distance of each pair of classes, from 0 for alike to 2 for distinct.

    Give a table with its labels or a fitted ISODATA, or a scene with a Model.
    """
    sample = sample_of(data, classes)
    return draw_matrix(axes_for(ax, (5.6, 4.6)), jeffries_matusita(sample), sample.legend)


def draw_matrix(ax: Axes, distances: np.ndarray, legend: Legend) -> Axes:
    count = len(legend)
    pairs = np.where(np.eye(count), np.nan, distances)
    image = ax.imshow(pairs, _ALIKE_TO_DISTINCT, vmin=0, vmax=2, interpolation="none")
    ticks = range(0, count, 1 + count // 32)
    labels = [caption(legend[tick], 16) for tick in ticks]
    size = "medium" if len(ticks) <= 16 else "x-small"
    ax.set_yticks(ticks, labels, size=size)
    ax.set_xticks(ticks, labels, size=size, rotation=90 if sum(map(len, labels)) > 32 else 0)
    as_written([*ax.get_xticklabels(), *ax.get_yticklabels()])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if count <= _MOST_WRITTEN:
        for row, col in np.argwhere(np.isfinite(pairs)):
            color = "white" if pairs[row, col] < 1.1 else INK if pairs[row, col] < 1.9 else MUTED
            ax.text(col, row, f"{pairs[row, col]:.1f}", ha="center", va="center", size="small", color=color)
    bar = ax.figure.colorbar(image, ax=ax, label=_DISTANCE, shrink=0.8, ticks=[0, 1, 2])
    bar.ax.tick_params(colors=MUTED, length=0)
    bar.ax.spines[:].set_visible(False)
    return ax


def dendrogram(data: Any, classes: Any = None, *, ax: Axes | None = None) -> Axes:
    """The order in which classes would merge, by average linkage.

    It takes what `separability` takes. Given a Model or ISODATA alone, it uses the centres' distances.
    """
    sample = sample_of(data, classes, centres_suffice=True)
    if len(sample.codes) > len(sample.legend):
        return draw_tree(axes_for(ax), jeffries_matusita(sample), sample.legend)
    centres = sample.features[np.argsort(sample.codes)]
    gaps = np.array([np.linalg.norm(centres - centre, axis=1) for centre in centres])
    return draw_tree(axes_for(ax), gaps, sample.legend, "distance between centres")


def draw_tree(ax: Axes, distances: np.ndarray, legend: Legend, measure: str = _DISTANCE) -> Axes:
    from scipy.cluster import hierarchy

    order = [0]
    if len(legend) > 1:
        links = hierarchy.linkage(distances[np.triu_indices(len(legend), 1)], "average")
        tree = hierarchy.dendrogram(links, no_plot=True)
        order = tree["leaves"]
        forks = np.stack([tree["dcoord"], np.array(tree["icoord"]) / 10 - 0.5], axis=-1)
        ax.add_collection(LineCollection(list(forks), colors=MUTED, linewidths=min(1, 60 / len(legend))))
    leaves = [legend[index] for index in order]
    size = min(9, 220 / len(leaves) + 1)
    for place, item in enumerate(leaves):
        ax.plot(
            0,
            place,
            "s",
            color=line_color(item),
            markersize=size,
            gid=class_id(item),
            clip_on=False,
            zorder=3,
        )
    named = leaves if len(leaves) <= MOST_LISTED else []
    ax.set_yticks(range(len(named)), map(caption, named), size="medium" if len(named) <= 20 else "x-small")
    as_written(ax.get_yticklabels())
    ax.tick_params(axis="y", length=0, pad=9)
    ax.spines["left"].set_visible(False)
    ax.set(xlim=(0, 1.02 * distances.max() or 1), ylim=(len(leaves) - 0.4, -0.6), xlabel=measure)
    return ax


def scatter(data: Any, classes: Any = None, *, embedding: str = "pca", ax: Axes | None = None) -> Axes:
    """Some rows of each class, laid out by "pca", "tsne" or "umap".

    It takes what `separability` takes. Given a Model or ISODATA alone, it shows the centres.
    """
    check_embedding(embedding)
    sample, ax = sample_of(data, classes, centres_suffice=True), axes_for(ax)
    count = len(sample.legend)
    # Half of the points go by size and half equally, so that a small class can be seen.
    picked = sample.pick(np.ceil(_POINTS / 2 * (sample.shares + 1 / count)).astype(int))
    if embedding == "pca":
        components = Components.of(sample.features[picked])
        points, labels = components.project(sample.features[picked]), components.labels
    else:
        points, labels = by_neighbours(sample.features[picked], embedding), [NAMES[embedding], ""]
        ax.set(xticks=[], yticks=[])
    size = np.clip(150 / np.sqrt(len(points)), 3, 9)
    for code, item in enumerate(sample.legend):
        x, y = points[sample.codes[picked] == code].T
        ax.plot(x, y, "o", color=line_color(item), markersize=size, markeredgewidth=0, gid=class_id(item))
    ax.set(xlabel=labels[0], ylabel=labels[1])
    class_legend(ax, sample.legend)
    return ax
