"""What all figures share: their axes, their look, and their care with users' text."""

import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import Patch
from matplotlib.text import Text

from isoseg.errors import OptionError, ignoring
from isoseg.legend import MapClass

INK, MUTED, FAINT = "#1d2733", "#66717e", "#e3e7ec"
BLUE, ORANGE, GREEN = "#2563a8", "#c8541a", "#2b8256"
MOST_LISTED = 40
"""More classes than this have no room for their names."""

_PALEST = 0.78
_USUAL_SIZE = (6.4, 4.2)
# Matplotlib's own font lacks many scripts; these come with Linux, macOS and Windows.
_WIDE_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
)
_STYLING = threading.RLock()  # Matplotlib's settings are shared by all threads.
_OWN_STYLE = {
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "svg.fonttype": "none",
    "svg.hashsalt": "isoseg",
}


def axes_for(ax: Axes | None, size: tuple[float, float] = _USUAL_SIZE) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
    return tidy(ax)


def panels_for(ax: Any, count: int, columns: int, size: tuple[float, float]) -> np.ndarray:
    """`count` axes: the first of those given, or a grid of `columns` in the place of one."""
    if ax is None or isinstance(ax, Axes):
        rows = math.ceil(count / columns)
        ax = axes_for(ax, (size[0] * columns, size[1] * rows))
        ax.set_axis_off()
        place = ax.get_subplotspec()
        if place is None:
            raise OptionError(f"this figure has {count} panels; give as many axes, or one subplot to divide")
        grid = place.subgridspec(rows, columns)
        ax = [ax.figure.add_subplot(grid[index]) for index in range(count)]
    panels = np.ravel(ax)
    if len(panels) < count:
        raise OptionError(f"this figure has {count} panels; give as many axes, not {len(panels)}")
    return np.array([tidy(panel) for panel in panels[:count]])


def tidy(ax: Axes) -> Axes:
    for side, spine in ax.spines.items():
        spine.set(visible=side in ("left", "bottom"), color=MUTED, linewidth=0.6)
    ax.tick_params(colors=MUTED, width=0.6, length=3)
    ax.set_axisbelow(True)
    return ax


def shortened(text: str, most: int = 24) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def caption(item: MapClass, most: int = 20) -> str:
    return shortened(item.name, most) if item.is_named else str(item.value)


def line_color(item: MapClass) -> tuple[float, float, float]:
    """The class's colour, darkened if it is too pale for a line or a dot on white."""
    rgb = np.array(item.rgb) / 255
    return tuple(rgb * _PALEST / max(rgb @ (0.3, 0.59, 0.11), _PALEST))


def as_written(texts: Iterable[Text]) -> None:
    """Show users' text as it is: dollars are not mathematics, and any script gets a font if there is one."""
    for text in texts:
        text.set(parse_math=False, usetex=False)
        if not text.get_text().replace("…", "").isascii():
            installed = set(fontManager.get_font_names())
            text.set_fontfamily(
                [*text.get_fontfamily(), *(name for name in _WIDE_FONTS if name in installed)]
            )


def class_legend(ax: Axes, classes: Sequence[MapClass], others: Sequence[Any] = ()) -> None:
    """Beside the axes, unless there are too many classes. `others` are further labelled artists."""
    if len(classes) <= MOST_LISTED:
        handles = [*(Patch(color=line_color(item)) for item in classes), *others]
        columns = math.ceil(len(handles) / 16)
        labels = [*(caption(item, 22 // columns) for item in classes), *(item.get_label() for item in others)]
        legend = ax.legend(
            handles,
            [""] * len(handles),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            ncols=columns,
            frameon=False,
            fontsize="small",
            handlelength=1.1,
            columnspacing=1,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)  # Given to `legend`, one that starts with an underscore would be dropped.
        as_written(legend.get_texts())


def class_id(item: MapClass) -> str:
    """Marks an artist, and its group in an SVG, as belonging to a class."""
    return f"class:{item.value}"


@contextmanager
def own_figure(width: float, height: float) -> Iterator[Figure]:
    """A figure for one of isoseg's files, which owes nothing to the user's backend or settings."""
    with (
        _STYLING,
        matplotlib.style.context(["default", _OWN_STYLE]),
        ignoring(message="Glyph .* missing from"),
    ):
        yield Figure((width, height), dpi=150, layout="constrained")
