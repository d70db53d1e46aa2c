"""What pictures need: palettes, transparency, EXIF orientation, and formats that GDAL lacks."""

import struct
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from isoseg.errors import DataError
from isoseg.io.grids import is_georeferenced
from isoseg.io.read.files import FileRaster
from isoseg.io.read.handles import truncated
from isoseg.io.read.memory import ArrayRaster
from isoseg.io.read.names import is_path
from isoseg.io.read.raster import RGB, Block, Channel, Raster, View, either
from isoseg.io.scene import Grid
from isoseg.tiles import Window

_BYTE = np.dtype(np.uint8)
_COLOURS = tuple(Channel(_BYTE).named(colour) for colour in RGB)
_ORIENTATION_TAG = 274
_PILLOW_FORMATS = ("AVIF", "BMP", "DIB", "ICO", "PCX", "PPM", "PSD", "QOI", "TGA", "WEBP")


class Transparent(View):
    """The channels other than alpha, hidden where alpha is 0."""

    def __init__(self, source: Raster) -> None:
        super().__init__(source)
        self._data = [index for index, channel in enumerate(source.channels) if not channel.alpha]
        self._alpha = [index for index, channel in enumerate(source.channels) if channel.alpha]
        self.channels = tuple(source.channels[index] for index in self._data)

    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        values, hidden = self.source.read(window, [*(self._data[index] for index in indexes), *self._alpha])
        count = len(indexes)
        opaque = values[count:].min(axis=0, keepdims=True) > 0
        hidden = either(None if hidden is None else hidden[:count], None if opaque.all() else ~opaque)
        return Block(values[:count], hidden)


class Paletted(View):
    """The colours of a channel of indices into `palette`, which is (entries, 4) RGBA."""

    def __init__(self, source: Raster, palette: np.ndarray) -> None:
        super().__init__(source)
        self.channels = _COLOURS
        self._palette = np.ascontiguousarray(palette.T)

    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        values, hidden = self.source.read(window, [0])
        colours = self._palette[[*indexes, 3]].take(values[0].astype(np.intp), axis=1, mode="clip")
        if (nodata := self.source.channels[0].nodata) is not None:
            hidden = either(hidden, values == nodata)
        return Block(colours[:-1], either(hidden, colours[-1:] == 0))


class Upright(View):
    """A photograph turned as its EXIF orientation, 2 to 8, says."""

    def __init__(self, source: Raster, orientation: int) -> None:
        super().__init__(source)
        # What is done to the stored picture: first the flips, then the transposition.
        self._row_step = -1 if orientation in (3, 4, 6, 7) else 1
        self._col_step = -1 if orientation in (2, 3, 7, 8) else 1
        self._transposed = orientation >= 5
        if self._transposed:
            self.grid = replace(source.grid, shape=source.grid.shape[::-1])
            self.block_shape = source.block_shape[::-1]

    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        top, left, bottom, right = window
        if self._transposed:
            top, left, bottom, right = left, top, right, bottom
        rows, cols = self.source.grid.shape
        if self._row_step < 0:
            top, bottom = rows - bottom, rows - top
        if self._col_step < 0:
            left, right = cols - right, cols - left
        values, hidden = self.source.read(Window(top, left, bottom, right), indexes)
        return Block(self._turned(values), None if hidden is None else self._turned(hidden))

    def _turned(self, stored: np.ndarray) -> np.ndarray:
        flipped = stored[:, :: self._row_step, :: self._col_step]
        return np.ascontiguousarray(flipped.swapaxes(1, 2) if self._transposed else flipped)


def exif_orientation(file: FileRaster) -> int:
    """1 for upright. Georeferencing describes the pixels as stored, so it overrules EXIF."""
    if is_georeferenced(file.grid):
        return 1
    if file.driver == "JPEG":
        tag = file.tags().get("EXIF_Orientation", "1").strip()
    elif file.driver in ("GTiff", "PNG", "WEBP") and is_path(file.path):
        tag = str(_orientation_unknown_to_gdal(file))
    else:
        return 1
    return int(tag) if tag in tuple("2345678") else 1


def _orientation_unknown_to_gdal(file: FileRaster) -> object:
    from PIL import Image, PngImagePlugin, TiffImagePlugin, WebPImagePlugin

    # Image.open would refuse a large picture, though only its header is wanted.
    reader = {
        "GTiff": TiffImagePlugin.TiffImageFile,
        "PNG": PngImagePlugin.PngImageFile,
        "WEBP": WebPImagePlugin.WebPImageFile,
    }[file.driver]
    try:
        with warnings.catch_warnings(action="ignore"), reader(file.path) as picture:
            # The PNG class's own method would decode the whole picture.
            return Image.Image.getexif(picture).get(_ORIENTATION_TAG)
    except (OSError, SyntaxError, ValueError, struct.error):  # Not a photograph, or no sound EXIF.
        return None


class PillowRaster(ArrayRaster):
    """A picture in a format, or a variant of one, that GDAL does not read."""

    def __init__(self, path: str, name: str) -> None:
        """Raises LookupError if Pillow does not know the format either."""
        from PIL import Image, ImageOps, UnidentifiedImageError

        Image.init()
        try:
            with Image.open(
                path, formats=[known for known in _PILLOW_FORMATS if known in Image.OPEN]
            ) as file:
                values = np.moveaxis(np.asarray(ImageOps.exif_transpose(file).convert("RGBA")), 2, 0)
        except UnidentifiedImageError:
            raise LookupError(name) from None
        except Image.DecompressionBombError:
            raise DataError(f"{name} is over the size limit for its format; convert it to GeoTIFF") from None
        except (OSError, ValueError) as error:
            raise truncated(name, error) from None
        super().__init__(name, values, (*_COLOURS, Channel(_BYTE, alpha=True)), Grid(values.shape[1:]))
        self._path = path

    def files(self) -> tuple[str, ...]:
        return (self._path,)
