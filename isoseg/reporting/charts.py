"""The report's figures, as SVG to put inline."""

import io
import re
from collections.abc import Callable
from functools import partial

from markupsafe import Markup

from isoseg import figures
from isoseg.figures.distances import draw_matrix, draw_tree
from isoseg.figures.style import own_figure, tidy
from isoseg.reporting.findings import Findings
from isoseg.reporting.survey import Survey

_WIDTH = 5.3  # Inches; the page scales them.


def charts(survey: Survey, findings: Findings, embedding: str) -> dict[str, Markup]:
    drawn = {
        "signatures": _svg(partial(figures.signatures, survey.sample), 3.5),
        "scatter": _svg(partial(figures.scatter, survey.sample, embedding=embedding), 3.5),
    }
    if (count := len(findings.legend)) > 1:
        height = 3.2 if count < 6 else 4.2
        drawn["matrix"] = _svg(lambda ax: draw_matrix(ax, findings.distances, findings.legend), height)
        drawn["tree"] = _svg(lambda ax: draw_tree(ax, findings.distances, findings.legend), height)
    if survey.model and survey.model.clustering.history:
        drawn["history"] = _svg(partial(figures.history, survey.model), 3.2)
    return drawn


def _svg(draw: Callable[..., object], height: float) -> Markup:
    with own_figure(_WIDTH, height) as figure, io.StringIO() as file:
        draw(ax=tidy(figure.add_subplot()))
        figure.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        text = file.getvalue()
    # Matplotlib has escaped the users' text, so only its own tags can match.
    text = text[text.index("<svg") :]
    text = re.sub(r'<g id="class:(-?\d+)"', r'<g data-class="\1"', text)
    text = re.sub(r'<g id="[^"]*"', "<g", text)
    text = re.sub(r"<(?:path|use) [^>]*>", lambda tag: re.sub(r"(\.\d\d)\d{3,}\b", r"\1", tag[0]), text)
    return Markup(re.sub(r"\s*\n\s*", " ", text))
