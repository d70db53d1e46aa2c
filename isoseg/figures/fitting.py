"""How a fit went, iteration by iteration."""

import math
from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from isoseg.analysis.embedding import Components
from isoseg.core.history import Iteration
from isoseg.errors import DataError
from isoseg.figures.style import BLUE, GREEN, INK, MUTED, ORANGE, axes_for, panels_for
from isoseg.figures.subjects import sample_of
from isoseg.model import Model

_MARKS = {"split": ("^", GREEN), "merge": ("v", ORANGE), "discard": ("x", INK)}


def history(fitted: Any, *, ax: Axes | None = None) -> Axes:
    """The class count and the error of a Model or a fitted ISODATA at each iteration.

    Marks along the top show splits, merges and discards; a faint one was tried and undone.
    """
    steps, ax = _iterations(fitted), axes_for(ax)
    numbers = np.arange(1, len(steps) + 1)
    counts, errors = np.array([(step.count, step.error) for step in steps]).T
    errors = 100 * errors / (errors[0] or 1)
    ax.plot(numbers, counts, ".-", color=BLUE, drawstyle="steps-mid", markersize=4)
    error_ax = ax.twinx()
    error_ax.plot(numbers, errors, ".--", color=INK, linewidth=1, markersize=3)
    error_ax.set_ylabel("error, % of the first (dashed)")
    error_ax.tick_params(colors=MUTED, width=0.6, length=3)
    error_ax.spines[:].set_visible(False)
    # The top quarter is left for the marks.
    for axes, values, least in ((ax, counts, 1), (error_ax, errors, 2)):
        margin = max(np.ptp(values) / 12, least)
        low, high = values.min() - margin, values.max() + margin
        axes.set_ylim(low, high + (high - low) / 3)
        ticks = MaxNLocator(5, integer=True).tick_values(low, high)
        axes.set_yticks([tick for tick in ticks if max(low, 0) <= tick <= high])

    undone = np.array([*("undo" in _moves(step) for step in steps[1:]), False])
    for lane, (kind, (marker, color)) in enumerate(_MARKS.items()):
        made = np.array([kind in _moves(step) for step in steps])
        kept = ~undone | (kind == "discard")
        for chosen, alpha, label in ((made & kept, 1, kind), (made & ~kept, 0.25, f"{kind}, undone")):
            if chosen.any():
                places = numbers[chosen], np.full(chosen.sum(), 0.96 - 0.07 * lane)
                look: dict[str, Any] = {"color": color, "alpha": alpha, "label": label, "markersize": 5}
                ax.plot(*places, marker, transform=ax.get_xaxis_transform(), **look)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="iteration", xlim=(0.5, len(steps) + 0.5))
    ax.set_ylabel("classes", color=BLUE)
    if any(step.events for step in steps):
        place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "columnspacing": 0.8}
        ax.legend(ncols=5, frameon=False, fontsize="small", handletextpad=0, **place)
    return ax


def snapshots(fitted: Any, data: Any = None, *, most: int = 12, ax: Any = None) -> np.ndarray:
    """A grid of the centres of a Model or a fitted ISODATA at up to `most` iterations, first to last.

    `data`, the table or scene, is drawn behind them. `ax` is one subplot to divide, or an array of them.
    Over two features, the first two principal components are shown. Returns the panels.
    """
    steps = _iterations(fitted)
    room = most if ax is None or isinstance(ax, Axes) else min(most, np.size(ax))
    shown = np.linspace(len(steps) - 1, 0, max(min(room, len(steps)), 1)).round().astype(int)[::-1]
    if data is None:
        rows = np.concatenate([step.centres for step in steps])
    else:
        sample = sample_of(data, fitted)
        rows = sample.features[sample.pick(np.ceil(1500 * sample.shares).astype(int))]
    project = np.asarray if rows.shape[1] == 2 else Components.of(rows).project
    cloud = project(rows)
    panels = panels_for(ax, len(shown), math.ceil(math.sqrt(len(shown))), (2.4, 2.2))
    for panel, index in zip(panels, shown, strict=True):
        step = steps[index]
        centres = project(np.array(step.centres))
        # Drawn unseen without data, so that all panels have one scale.
        panel.plot(*cloud.T, ".", color=MUTED, markersize=2, alpha=0 if data is None else 0.25)
        panel.plot(*centres.T, "o", color=BLUE, markeredgecolor="white", label="centres")
        for kind in ("split", "merge"):
            moved = [cluster for event in step.events if event.kind == kind for cluster in event.clusters]
            marker, color = _MARKS[kind]
            panel.plot(*centres[moved].T, marker, color=color, markeredgecolor="white", markersize=10)
        moves = ", ".join(kind if n == 1 else f"{n} {kind}s" for kind, n in _moves(step).items())
        panel.set_title(f"iteration {index + 1}: {step.count} centres\n{moves}", size="small")
        panel.set(xticks=[], yticks=[])
    return panels


def _iterations(fitted: Any) -> tuple[Iteration, ...]:
    steps = fitted.clustering.history if isinstance(fitted, Model) else getattr(fitted, "history_", ())
    if not steps:
        raise DataError("this figure shows the iterations of a fit; give a Model or a fitted ISODATA")
    return steps


def _moves(step: Iteration) -> Counter[str]:
    return Counter(event.kind for event in step.events)
