"""Every way of holding imagery, opened as one scene."""

import os
from collections.abc import Sequence
from typing import Any

from isoseg.bands import BandSet
from isoseg.errors import OptionError
from isoseg.io.arrays import ArrayScene
from isoseg.io.read.assembly import Source, assemble
from isoseg.io.read.memory import SceneRaster
from isoseg.io.read.rasters import as_imagery, open_stored
from isoseg.io.redaction import redact
from isoseg.io.scene import Scene
from isoseg.options.inputs import InputOptions

Input = str | os.PathLike[str] | Scene


def open_scene(
    source: Input | Sequence[Input],
    options: InputOptions,
    *,
    like: BandSet | None = None,
    keep_gaps: bool = False,
) -> Scene:
    """Open a file, folder, archive, URL or scene, or several as the layers of one scene.

    `like` gives the bands to look for, as a model or an earlier scene has them. With `keep_gaps`
    a pixel is valid when any band is, and the values are floats with NaN where one is not.
    """
    options = InputOptions.of(options)
    inputs = [_checked(item) for item in (source if isinstance(source, list | tuple) else [source])]
    if not inputs:
        raise OptionError("there is no input; give a raster, a product folder or an archive")
    first = inputs[0]
    unchanged = len(inputs) == 1 and not (options.given() or keep_gaps)
    if unchanged and not isinstance(first, str | ArrayScene) and like in (None, first.bands):
        return first
    name = redact(first) if isinstance(first, str) else first.name
    if len(inputs) > 1:
        name += f" (with {len(inputs) - 1} more)"
    return assemble(name, _sources(inputs, options), options, like, keep_gaps)


def _checked(item: Any) -> str | Scene:
    if isinstance(item, str | os.PathLike):
        return os.fsdecode(item)
    if hasattr(item, "grid") and hasattr(item, "read"):
        return item
    raise OptionError(f"an input must be a path or a URL, not {type(item).__name__}; arrays go to segment()")


def _sources(inputs: list[str | Scene], options: InputOptions) -> list[Source]:
    return [_source(item, options) for item in inputs]


def _source(item: str | Scene, options: InputOptions) -> Source:
    if isinstance(item, str):
        stored = open_stored(item, subdataset=options.subdataset)
    else:
        stored = [item.raster if isinstance(item, ArrayScene) else SceneRaster(item)]
    return Source([as_imagery(raster, options) for raster in stored])
