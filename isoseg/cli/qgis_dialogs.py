"""The QGIS dialogs, described as plain data from the one definition of each option."""

import re
from typing import Any, NamedTuple

from isoseg.options.base import Spec
from isoseg.options.commands import COMMANDS, flag


class _Dialog(NamedTuple):
    title: str
    result: str
    """The label of the main output."""
    widget: str


_DIALOGS = {
    "classify": _Dialog("Classify (ISODATA)", "Classes", "map_output"),
    "predict": _Dialog("Apply a saved model", "Classes", "map_output"),
    "clean": _Dialog("Clean a map", "Cleaned", "map_output"),
    "name": _Dialog("Name classes", "Named", "map_output"),
    "points": _Dialog("Propose points", "Points", "vector_output"),
    "assess": _Dialog("Assess accuracy", "Accuracy", "printed_output"),
    "polygons": _Dialog("Polygons from a map", "Polygons", "vector_output"),
}

# QGIS has batch mode for this.
_LEFT_OUT = {"each"}
# Options for which QGIS has something better than a path or a text.
_WIDGETS = {
    "aoi": "area",
    "confidence": "raster_output",
    "crs": "crs",
    "field": "label_field",
    "mask": "mask",
    "reference": "reference",
    "reference_crs": "crs",
}
_FILE_FILTERS = {
    "model": "Models (*.json)",
    "preview": "PNG files (*.png);;JPEG files (*.jpg)",
    "reference_names": "Tables (*.csv *.txt *.tsv)",
    "report": "HTML files (*.html)",
    "save_model": "Models (*.json)",
    "table": "Tables (*.csv *.txt *.tsv)",
}
# Keywords that would not read as words.
_LABELS = {
    "aoi": "Area",
    "classes": "Number of classes",
    "co": "Creation options",
    "cog": "Cloud-optimised GeoTIFF",
    "crs": "Assign CRS",
    "field": "Field of the labels",
    "guess": "Guess untagged fill",
    "init": "Starting centres",
    "max_iter": "Max iterations",
    "n_init": "Number of starts",
    "pca": "PCA",
    "reference_crs": "Reference CRS",
    "tol": "Tolerance",
}
# The command's own help is about how to type it.
_HELP = {"aoi": "Crop and mask to a layer's polygons, to the selected ones, or to an extent."}
# Texts whose form a user could not guess.
_HINTS = {
    "co": "NAME=VALUE|...",
    "bands": "1-4,7 or red,nir",
    "classes": "8, or a range: 5-12",
    "min_area": "pixels, or 0.5ha",
}


def describe_dialogs() -> list[dict[str, Any]]:
    """What the plugin builds its algorithms from."""
    return [_describe(name, dialog) for name, dialog in _DIALOGS.items()]


def _describe(name: str, dialog: _Dialog) -> dict[str, Any]:
    command = COMMANDS[name]
    fields = [
        _field(keyword, default, spec)
        for specs in command.options.sections().values()
        for keyword, (default, spec) in specs.items()
        if keyword not in _LEFT_OUT
    ]
    output = {"keyword": "output", "flag": "--output", "label": dialog.result, "widget": dialog.widget}
    return {
        "command": name,
        "title": dialog.title,
        "summary": _with_labels(command.summary),
        "takes_layers": command.source.endswith("..."),
        "fields": [output | {"required": True}, *sorted(fields, key=_place)],
    }


def _place(field: dict[str, Any]) -> tuple[bool, bool]:
    """Everyday fields come first, and among them the count of classes."""
    return field["advanced"], field["keyword"] != "classes"


def _field(keyword: str, default: Any, spec: Spec) -> dict[str, Any]:
    kind = spec.kind
    return {
        "keyword": keyword,
        "flag": flag(f"no_{keyword}" if default is True else keyword),
        "label": _label(keyword),
        "widget": _WIDGETS.get(keyword, kind.widget),
        "help": _with_labels(_HELP.get(keyword, spec.help)),
        "default": None if default == () else default,
        "choices": kind.choices,
        "hint": _HINTS.get(keyword, ""),
        "file_filter": _FILE_FILTERS.get(keyword, ""),
        "repeatable": kind.repeatable,
        "required": spec.required,
        "advanced": not (spec.everyday or spec.required),
    }


def _label(keyword: str) -> str:
    return _LABELS.get(keyword, keyword.replace("_", " ").capitalize())


def _with_labels(text: str) -> str:
    return re.sub(
        r"`([a-z_]+)(=False)?`", lambda found: f"“{_label(found[1])}”" + " off" * bool(found[2]), text
    )
