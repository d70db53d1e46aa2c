"""One picture of a map, to glance at or to pass on."""

import math
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import Patch
from PIL import Image

from isoseg.figures.style import MUTED, as_written, own_figure, shortened
from isoseg.reporting.images import legend_colors, mean_colors, outlined, painted
from isoseg.reporting.survey import Survey

_MOST_LISTED = 48
_WIDTH = 11  # Inches.


def write_preview(survey: Survey, style: str, path: Path) -> None:
    if style == "classes":
        image = _beside_the_scene(survey)
    elif style == "outlines":
        image = outlined(survey.picture, survey.codes)
    else:
        colors = mean_colors(survey.codes, survey.picture, len(survey.present))
        image = painted(survey.codes, colors).convert("RGB")
    image.save(path, quality=92, subsampling=0, compress_level=4)


def _beside_the_scene(survey: Survey) -> Image.Image:
    largest = sorted(survey.areas.classes, key=lambda item: -item.pixels)[:_MOST_LISTED]
    listed = sorted(largest, key=lambda item: item.value)
    entries = [f"{shortened(item.name, 28)}  {item.share:.1%}" for item in listed]
    legend_rows = math.ceil(len(entries) / min(6, 110 // (max(map(len, entries)) + 5)))
    rows, cols = survey.codes.shape
    stacked = cols > 2.5 * rows
    panel_width = _WIDTH if stacked else _WIDTH / 2
    height = (0.4 + np.clip(panel_width * rows / cols, 0.3, 9)) * (1 + stacked) + 0.24 * legend_rows + 0.3
    images = Image.fromarray(survey.picture), painted(survey.codes, legend_colors(survey.present))
    titles = Path(survey.scene.name).name, survey.areas.path.name
    with own_figure(_WIDTH, height) as figure:
        panels = np.ravel(figure.subplots(*((2, 1) if stacked else (1, 2))))
        for ax, title in zip(panels, titles, strict=True):
            ax.set(xlim=(0, cols), ylim=(0, rows), aspect="equal")
            as_written([ax.set_title(shortened(title, 56), loc="left", color=MUTED, size="large")])
            ax.set_axis_off()
        more = len(survey.areas.classes) - len(listed)
        legend = figure.legend(
            [Patch(facecolor=item.color, edgecolor=MUTED, linewidth=0.4) for item in listed],
            [f" {entry}" for entry in entries],  # Matplotlib drops a label that starts with an underscore.
            loc="outside lower center",
            ncols=math.ceil(len(entries) / legend_rows),
            frameon=False,
            handlelength=1.3,
            handletextpad=0.4,
            title=f"The largest {len(listed)} classes; there are {more} more" if more else None,
        )
        as_written(legend.get_texts())
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    # Matplotlib would resample the images as floats, in several times the memory.
    sheet = Image.frombytes("RGBA", size, pixels).convert("RGB")
    for ax, image in zip(panels, images, strict=True):
        left, bottom, width, height = (max(round(length), 1) for length in ax.get_window_extent().bounds)
        method = Image.Resampling.NEAREST if width > cols else Image.Resampling.BOX
        sheet.paste(image.convert("RGB").resize((width, height), method), (left, size[1] - bottom - height))
    return sheet
