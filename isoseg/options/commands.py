"""The commands, as every interface presents them. Each runs the public function of its name."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from isoseg.options.analysis import AssessOptions, NameOptions, PointsOptions, PolygonsOptions
from isoseg.options.base import Options
from isoseg.options.classify import ClassifyOptions, CleanOptions, FitOptions, InfoOptions, PredictOptions
from isoseg.options.report import ReportOptions
from isoseg.options.tune import TuneOptions


@dataclass(frozen=True)
class Command:
    summary: str
    options: type[Options]
    source: str
    """What the arguments are; it ends in dots if there may be several."""
    output: str | None = None
    """What -o names, if the command writes a file."""
    output_help: str = ""
    output_required: bool = True
    example: str = ""


_MAP_HELP = "The map to write: a .tif, or a .png. With --each, a folder."

COMMANDS = {
    "classify": Command(
        "Find the classes in a scene and map them.",
        ClassifyOptions,
        "INPUT...",
        "MAP",
        _MAP_HELP,
        example="scene.tif -o classes.tif -k 8",
    ),
    "fit": Command(
        "Find the classes in a scene and save them as a model.",
        FitOptions,
        "INPUT...",
        "MODEL",
        "The JSON file to write.",
        example="scene.tif -o model.json -k 5-12",
    ),
    "predict": Command(
        "Map a scene with a saved model.",
        PredictOptions,
        "INPUT...",
        "MAP",
        _MAP_HELP,
        example="other.tif --model model.json -o other_classes.tif",
    ),
    "clean": Command(
        "Smooth a map and absorb its small patches.",
        CleanOptions,
        "MAP",
        "NEW_MAP",
        "The map to write.",
        example="classes.tif -o cleaner.tif --smooth 5 --min-area 0.5ha",
    ),
    "name": Command(
        "Name, recolour and merge a map's classes.",
        NameOptions,
        "MAP",
        "NEW_MAP",
        "The map to write.",
        example="classes.tif --table names.csv -o named.tif",
    ),
    "points": Command(
        "Propose points to label, for naming or assessing a map.",
        PointsOptions,
        "MAP",
        "POINTS",
        "The points to write: a .gpkg, a .geojson or a .csv.",
        example="classes.tif -o points.gpkg",
    ),
    "assess": Command(
        "Measure a map's accuracy against a reference.",
        AssessOptions,
        "MAP",
        example="named.tif --reference checks.gpkg",
    ),
    "polygons": Command(
        "Turn a map into polygons, with classes, names and areas.",
        PolygonsOptions,
        "MAP",
        "POLYGONS",
        "The polygons to write: a .gpkg or a .geojson.",
        example="named.tif -o classes.gpkg",
    ),
    "tune": Command(
        "Try class counts or thresholds, and recommend one.",
        TuneOptions,
        "INPUT...",
        "FIGURE",
        "A figure of the scores to write: a .png, .svg or .pdf.",
        output_required=False,
        example="scene.tif -k 2-20 -o tuning.png",
    ),
    "report": Command(
        "Show a map and its classes in a web page.",
        ReportOptions,
        "INPUT...",
        "PAGE",
        "The HTML file to write. It may be left out with --preview.",
        output_required=False,
        example="scene.tif --map classes.tif -o report.html",
    ),
    "info": Command("Describe a scene, a map or a model.", InfoOptions, "PATH...", example="scene.tif"),
}


def flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def as_flags(text: str) -> str:
    """Respell a text's `keyword` and `keyword=False` as the command line has them."""
    return re.sub(r"`([a-z_]+)(=False)?`", lambda found: flag(("no_" if found[2] else "") + found[1]), text)


def command_line(command: str, inputs: list[str], options: dict[str, Any]) -> str:
    """The command for a POSIX shell that gives these options, which are as `Options.to_json` has them."""
    words = [word for keyword, value in options.items() for word in _words(keyword, value)]
    return shlex.join(
        ["isoseg", command, *(f"./{name}" if name.startswith("-") else name for name in inputs), *words]
    )


def _words(keyword: str, value: Any) -> Iterator[str]:
    if isinstance(value, bool):
        yield flag(keyword if value else f"no_{keyword}")
    elif keyword == "co":
        yield from (word for pair in value for word in (flag(keyword), pair))
    else:
        separator = "-" if keyword == "classes" else ","
        yield from (flag(keyword), separator.join(map(str, value)) if isinstance(value, list) else str(value))
