"""What pictures need: palettes, transparency, EXIF orientation, and formats that GDAL lacks."""

import struct
import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from isoseg.errors import DataError, ignoring
from isoseg.io.grids import is_georeferenced
from isoseg.io.read.checks import check_block
from isoseg.io.read.files import FileRaster
from isoseg.io.read.handles import truncated
from isoseg.io.read.memory import ArrayRaster
from isoseg.io.read.names import is_path
from isoseg.io.read.raster import RGB, Block, Channel, Raster, View, either
from isoseg.io.scene import Grid
from isoseg.tiles import Window

_BYTE = np.dtype(np.uint8)
_COLOURS = tuple(Channel(_BYTE).named(colour) for colour in RGB)
_DECODING = threading.Lock()
_ORIENTATION_TAG = 274
_PILLOW_FORMATS = ("AVIF", "BMP", "DIB", "GIF", "ICO", "PCX", "PPM", "PSD", "QOI", "TGA", "WEBP")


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
    """A photograph turned as its EXIF orientation, 2 to 8, says.

    It is decoded whole and kept until closed, for a JPEG cannot be read sideways or from the bottom.
    """

    def __init__(self, source: Raster, orientation: int) -> None:
        super().__init__(source)
        pixel_bytes = sum(channel.dtype.itemsize for channel in source.channels)
        check_block(source.name, source.grid.shape, pixel_bytes)
        self._orientation = orientation
        self._whole: Block | None = None
        self.block_shape = 1, 1
        if orientation >= 5:
            self.grid = replace(source.grid, shape=source.grid.shape[::-1])

    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        with _DECODING:
            if self._whole is None:
                self._whole = self.source.read(
                    Window.whole(self.source.grid.shape), range(len(self.channels))
                )
            values, hidden = self._whole
        if hidden is not None:
            hidden = self._part(np.broadcast_to(hidden, values.shape), window, indexes)
        return Block(self._part(values, window, indexes), hidden)

    def _part(self, stored: np.ndarray, window: Window, indexes: Sequence[int]) -> np.ndarray:
        row_step = -1 if self._orientation in (3, 4, 6, 7) else 1
        col_step = -1 if self._orientation in (2, 3, 7, 8) else 1
        flipped = stored[:, ::row_step, ::col_step]
        upright = flipped.swapaxes(1, 2) if self._orientation >= 5 else flipped
        return np.ascontiguousarray(upright[list(indexes), *window.slices])

    def close(self) -> None:
        self._whole = None
        super().close()

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_whole": None}


def exif_orientation(file: FileRaster) -> int:
    """1 for upright. Georeferencing describes the pixels as stored, so it overrules EXIF."""
    if is_georeferenced(file.grid):
        return 1
    if file.driver == "JPEG":
        tag = file.tags().get("EXIF_Orientation", "1").strip()
    elif file.driver in ("GTiff", "PNG") and len(file.channels) <= 4 and is_path(file.path):
        tag = str(_orientation_unknown_to_gdal(file))
    else:
        return 1
    return int(tag) if tag in tuple("2345678") else 1


def _orientation_unknown_to_gdal(file: FileRaster) -> object:
    from PIL import Image, PngImagePlugin, TiffImagePlugin

    # Image.open would refuse a large picture, though only its header is wanted.
    reader = PngImagePlugin.PngImageFile if file.driver == "PNG" else TiffImagePlugin.TiffImageFile
    try:
        with ignoring(), reader(file.path) as picture:
            # The PNG class's own method would decode the whole picture.
            return Image.Image.getexif(picture).get(_ORIENTATION_TAG)
    except OSError, SyntaxError, ValueError, struct.error:  # Not a photograph, or no sound EXIF.
        return None


def is_for_pillow(file: FileRaster) -> bool:
    """GDAL takes the frames of a GIF for bands, and knows neither WebP's animation nor its EXIF."""
    misread = file.driver == "WEBP" or (file.driver == "GIF" and len(file.channels) > 1)
    return misread and is_path(file.path) and not is_georeferenced(file.grid)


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
