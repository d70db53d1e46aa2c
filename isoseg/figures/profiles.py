"""What the classes are like."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from isoseg.analysis.profiles import Profiles
from isoseg.figures.style import (
    FAINT,
    INK,
    MOST_LISTED,
    MUTED,
    as_written,
    axes_for,
    class_id,
    class_legend,
    line_color,
    shortened,
)
from isoseg.figures.subjects import sample_of

_MOST_SHADED = 6
_MOST_TICKS = 12


def signatures(data: Any, classes: Any = None, *, ax: Axes | None = None) -> Axes:
    """Each class's mean in each band or column, beside the mean of all.

    Give a table with its labels or a fitted ISODATA, a scene with a Model, or a Model or ISODATA alone.
    With the data and a few classes, the middle half of each class is shaded. Of many, the largest are drawn.
    """
    sample = sample_of(data, classes, centres_suffice=True)
    profiles, ax = Profiles.of(sample), axes_for(ax)
    x = np.arange(len(sample.columns))
    few_columns = len(x) <= _MOST_TICKS
    shown = np.sort(np.argsort(-sample.sizes, kind="stable")[:MOST_LISTED])
    for index in shown:
        item, profile = sample.legend[index], profiles.classes[index]
        look: dict[str, Any] = {"color": line_color(item), "gid": class_id(item)}
        ax.plot(x, profile.mean, marker="o" if few_columns else "", markersize=3.5, linewidth=1.6, **look)
        if len(shown) <= _MOST_SHADED:
            ax.fill_between(
                x, profile.lower_quartile, profile.upper_quartile, alpha=0.16, linewidth=0, **look
            )
    whole = ax.plot(x, profiles.whole.mean, color=INK, linestyle=(0, (2, 2)), linewidth=1.1, label="all")
    ticks = x if few_columns else np.linspace(0, x[-1], 7).round().astype(int)
    labels = [shortened(sample.columns[tick], 16) for tick in ticks]
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(ticks, labels, **(slant if len(labels) * max(map(len, labels)) > 42 else {}))
    as_written(ax.get_xticklabels())
    ax.set_ylabel("mean")
    ax.grid(axis="y", color=FAINT)
    class_legend(ax, [sample.legend[index] for index in shown], whole)
    return ax


def radar(data: Any, classes: Any = None, *, ax: Axes | None = None) -> Axes:
    """Each class's means on spokes, in standard deviations from the mean of all, which is the dashed ring.

    It takes what `signatures` takes. Of over 12 columns, 12 are shown.
    """
    sample = sample_of(data, classes, centres_suffice=True)
    profiles, ax = Profiles.of(sample), axes_for(ax)
    directions, lengths = profiles.radar()
    if ax.name == "polar":
        ax.set_axis_off()
        ax = ax.inset_axes((0, 0, 1, 1))
    turn = np.linspace(0, 2 * np.pi, 90)
    ax.plot(np.sin(turn), np.cos(turn), color=FAINT)
    whole = ax.plot(np.sin(turn) / 2, np.cos(turn) / 2, color=INK, dashes=(2, 2), linewidth=1, label="all")
    for (x, y), column in zip(directions, profiles.spokes, strict=True):
        ax.plot([0, x], [0, y], color=FAINT, zorder=0)
        side = "center" if abs(x) < 0.1 else "left" if x > 0 else "right"
        name = shortened(sample.columns[column], 20)
        as_written([ax.text(1.08 * x, 1.1 * y, name, ha=side, va="center", color=MUTED, size="small")])
    for item, length in zip(sample.legend, lengths, strict=True):
        corners = directions * length[:, None]
        ax.plot(
            *np.vstack([corners, corners[0]]).T,
            "o-",
            markersize=3,
            color=line_color(item),
            gid=class_id(item),
        )
        ax.fill(*corners.T, color=line_color(item), alpha=0.5 / (3 + len(lengths)), gid=class_id(item))
    ax.set(xlim=(-1.6, 1.6), ylim=(-1.2, 1.2), aspect="equal")
    ax.set_axis_off()
    class_legend(ax, sample.legend, whole)
    return ax
