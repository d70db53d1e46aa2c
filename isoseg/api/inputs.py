"""What the public functions take as input, and how a map records it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from isoseg.bands import BandSet
from isoseg.errors import OptionError
from isoseg.io.arrays import ArrayScene
from isoseg.io.opening import Input, open_scene
from isoseg.io.redaction import redact
from isoseg.io.scene import Scene
from isoseg.io.xarrays import Cube, is_xarray
from isoseg.options.base import Options
from isoseg.options.classify import SceneOptions
from isoseg.options.report import PictureOptions
from isoseg.options.running import RunOptions

Source = Input | Sequence[Input]


def as_list(source: Source) -> list[Any]:
    return list(source) if isinstance(source, list | tuple) else [source]


def open_scenes(
    source: Source,
    options: SceneOptions,
    *,
    each: bool = False,
    like: BandSet | None = None,
    keep_gaps: bool = False,
) -> list[Scene]:
    """One scene of layers, or with `each` one scene for each input, all with the same bands."""
    scenes: list[Scene] = []
    for item in (as_list(source) if each else None) or [source]:
        layers = [_as_input(layer, options, like) for layer in as_list(item)]
        scenes.append(open_scene(layers, options, like=like, keep_gaps=keep_gaps))
        like = like or scenes[0].bands
        if each:
            scenes[-1].close()  # Hundreds of scenes would use up the open files.
    return scenes


def _as_input(source: Any, options: SceneOptions, like: BandSet | None) -> Input:
    if is_xarray(source):
        source = Cube(source).scene(like)
    if isinstance(source, ArrayScene) and options.scheduler is not None:
        raise OptionError(
            "`scheduler` is for files; a Dask-backed xarray input uses Dask's current scheduler"
        )
    return source


def files_of(scenes: list[Scene]) -> list[str]:
    return [file for scene in scenes for file in scene.files]


def centres_file(init: Any) -> str | None:
    return init if isinstance(init, str) and Path(init).is_file() else None


def map_paths(scenes: list[Scene], folder: Path) -> list[Path]:
    """A map in `folder` for each scene, under its name; alike names gain their folders', then numbers."""
    places = [Path(scene.name).absolute() for scene in scenes]
    names = [place.name.removesuffix(".gz").rpartition(".")[0] or place.name for place in places]
    for prefixes in ([place.parent.name for place in places], range(1, len(places) + 1)):
        folded = [name.casefold() for name in names]
        names = [
            f"{prefix}_{name}" if folded.count(name.casefold()) > 1 else name
            for prefix, name in zip(prefixes, names, strict=True)
        ]
    return [folder / f"{name}_classes.tif" for name in names]


def recorded_inputs(source: Source) -> list[str]:
    names = (
        os.fsdecode(item) if isinstance(item, str | os.PathLike) else "an array" for item in as_list(source)
    )
    return [redact(name) for name in names]


def recorded_options(options: Options) -> dict[str, Any]:
    """The options given that bear on the result, free of secrets."""
    unrecorded = {
        *RunOptions.specs(),
        "overwrite",
        "save_model",
        "confidence",
        "each",
        *PictureOptions.specs(),
    }
    given = {
        name: value for name, value in options.to_json(only_given=True).items() if name not in unrecorded
    }
    return {name: redact(value) if isinstance(value, str) else value for name, value in given.items()}
