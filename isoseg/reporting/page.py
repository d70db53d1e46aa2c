"""The report: one web page that needs nothing beside it."""

import base64
import io
import math
import shlex
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from isoseg import __version__
from isoseg.analysis.embedding import NAMES
from isoseg.analysis.profiles import RADAR_REACH
from isoseg.analysis.separability import MOST_DIMENSIONS
from isoseg.figures.style import MOST_LISTED, shortened
from isoseg.io.maps.record import MapRecord
from isoseg.palette import visible_bands
from isoseg.reporting.cards import PLOT_HEIGHT, RADAR_RADIUS, Sketcher, radar_corners
from isoseg.reporting.charts import charts
from isoseg.reporting.findings import DISTINCT, Findings
from isoseg.reporting.images import legend_colors, painted, spotlight
from isoseg.reporting.survey import Survey

MAX_BYTES = 4_900_000
_LEAST_SIDE = 200
_MOST_TABULATED = 2400  # Rows of the cards' tables, all together.


def write_page(survey: Survey, findings: Findings, record: MapRecord, embedding: str, path: Path) -> None:
    template = _environment().get_template("page.html")
    contents = {
        "version": __version__,
        "map_name": survey.areas.path.name,
        "scene_name": Path(survey.scene.name).name or survey.scene.name,
        "shown_bands": [findings.bands[index] for index in visible_bands(survey.scene.bands)],
        "findings": findings,
        "charts": charts(survey, findings, embedding),
        "embedding": NAMES[embedding],
        "commands": _commands(record, survey.areas.path),
        **_cards(survey, findings),
    }
    while True:
        scene, labels = Image.fromarray(survey.picture), painted(survey.codes, legend_colors(survey.present))
        labels.info["transparency"] = bytes([0] + [255] * len(survey.present))
        images = {"scene_image": _jpeg(scene, 92 if survey.step == 1 else 80), "map_image": _png(labels)}
        page = template.render(contents, survey=survey, **images).encode(errors="replace")
        if len(page) <= MAX_BYTES or max(scene.size) <= _LEAST_SIDE:
            break
        survey = survey.within(max(scene.size) - 1)
    path.write_bytes(page)


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("isoseg.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, percent=_percent, shortened=shortened, quoted=shlex.quote)
    environment.globals.update(
        DISTINCT=DISTINCT,
        MOST_DIMENSIONS=MOST_DIMENSIONS,
        MOST_LISTED=MOST_LISTED,
        PLOT_HEIGHT=PLOT_HEIGHT,
        RADAR_RADIUS=RADAR_RADIUS,
        RADAR_REACH=RADAR_REACH,
        zip=zip,
    )
    return environment


def _cards(survey: Survey, findings: Findings) -> dict[str, Any]:
    """What the classes' cards show, and what they share."""
    profiles, sketcher = findings.profiles, Sketcher(findings.profiles)
    directions, lengths = profiles.radar()
    others = findings.distances + np.diag(np.full(len(lengths), np.inf))
    areas = {item.value: item for item in survey.areas.classes}
    cards = [
        {
            "area": areas[item.value],
            "profile": profiles.classes[index],
            "sketch": sketcher.sketch(profiles.classes[index]),
            "radar": radar_corners(directions, lengths[index]),
            "silhouette": findings.silhouettes[index],
            "nearest": findings.legend[others[index].argmin()],
            "distance": others[index].min(),
            "chips": [
                (
                    _jpeg(Image.fromarray(chip.picture), 88, optimize=True),
                    _png(spotlight(chip.inside)),
                    chip.window,
                )
                for chip in survey.chips[item.value]
            ],
        }
        for index, item in enumerate(findings.legend)
    ]
    return {
        "cards": cards,
        "sketcher": sketcher,
        "spokes": list(
            zip(profiles.spokes, radar_corners(directions, np.ones(len(directions))), strict=True)
        ),
        "tabulated": len(cards) * len(findings.bands) <= _MOST_TABULATED,
    }


def _commands(record: MapRecord, path: Path) -> list[str]:
    """Each step's output is the next one's input."""
    outputs = [*(step["inputs"][0] for step in record.steps[1:]), str(path)]
    return [
        f"{line} -o {shlex.quote(name)}" for line, name in zip(record.command_lines(), outputs, strict=False)
    ]


def _jpeg(image: Image.Image, quality: int, **settings: Any) -> str:
    return _data_url(image, "jpeg", quality=quality, subsampling=0 if quality > 85 else 2, **settings)


def _png(image: Image.Image) -> str:
    return _data_url(image, "png", compress_level=4)


def _data_url(image: Image.Image, kind: str, **settings: Any) -> str:
    with io.BytesIO() as file:
        image.save(file, kind, **settings)
        return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _number(value: float, scale: float | None = None) -> str:
    """With the decimals that give `scale`, or else the value, three significant digits."""
    size = abs(scale or value)
    if not math.isfinite(value + size):
        return "n/a"
    decimals = 2 - math.floor(math.log10(size)) if size else 0
    return f"{value:,.{max(decimals, 0)}f}" if -13 < decimals < 8 else f"{value:.3g}"


def _percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"
