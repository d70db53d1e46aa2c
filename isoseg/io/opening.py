"""Every way of holding imagery, opened as one scene."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from isoseg.bands import BandSet
from isoseg.errors import OptionError
from isoseg.io.arrays import ArrayScene
from isoseg.io.products.finding import holds_product
from isoseg.io.products.loading import BandFiles, load_whole
from isoseg.io.read.assembly import Source, assemble
from isoseg.io.read.memory import SceneRaster
from isoseg.io.read.names import is_path
from isoseg.io.read.raster import Raster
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
    inputs = _listed(source)
    if not inputs:
        raise OptionError("there is no input; give a raster, a product folder or an archive")
    first = inputs[0]
    unchanged = len(inputs) == 1 and not (options.given() or keep_gaps)
    if unchanged and not isinstance(first, str | ArrayScene) and like in (None, first.bands):
        return first
    name = redact(first) if isinstance(first, str) else first.name
    if len(inputs) > 1:
        name += f" (with {len(inputs) - 1} more)"
    return assemble(name, _open(inputs, options), options, like, keep_gaps)


def _listed(source: Any) -> list[str | Scene]:
    if isinstance(source, list | tuple):
        return [item for part in source for item in _listed(part)]
    if isinstance(source, str | os.PathLike):
        name = os.fsdecode(source)
        if not name or "\0" in name:
            raise OptionError(
                f"an input cannot be called {name!r}; give a raster, a product folder or an archive"
            )
        if name.isdigit() and not os.path.lexists(name):
            raise OptionError(
                f"there is no input {name}; if it is a band, join `bands` with commas, as in 4,3,2"
            )
        # Neither Python nor the shells of Windows expand wildcards.
        is_pattern = "*" in name and is_path(name) and not os.path.lexists(name)
        matches = sorted(glob.glob(name)) if is_pattern else []  # noqa: PTH207
        return [*(matches or [name])]
    if hasattr(source, "grid") and hasattr(source, "read"):
        return [source]
    raise OptionError(
        f"an input must be a path or a URL, not {type(source).__name__}; arrays go to segment()"
    )


def _open(inputs: list[str | Scene], options: InputOptions) -> Source:
    paths = [_local_path(item) for item in inputs]
    band_files = BandFiles([path for path in paths if path], options)
    source = Source()
    for item, path in zip(inputs, paths, strict=True):
        if path in band_files.left_out:
            continue
        if path and holds_product(path):
            source.extend(load_whole(path, str(item), options))
        elif path and (band := band_files.load(path)):
            source.rasters.append(band)
        else:
            source.rasters += [as_imagery(raster, options) for raster in _stored(item, options)]
    band_files.finish(source)
    return source


def _local_path(item: str | Scene) -> Path | None:
    # os.path, unlike pathlib, takes a name that is too long or forbidden for one that is absent.
    if isinstance(item, str) and os.path.exists(name := os.path.expanduser(item)):  # noqa: PTH110, PTH111
        return Path(os.path.abspath(name))  # noqa: PTH100
    return None


def _stored(item: str | Scene, options: InputOptions) -> list[Raster]:
    if isinstance(item, str):
        return open_stored(item, subdataset=options.subdataset)
    return [item.raster if isinstance(item, ArrayScene) else SceneRaster(item)]
