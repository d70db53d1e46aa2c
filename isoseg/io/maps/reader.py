"""Reading a label raster, ours or another program's."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from rasterio.enums import MaskFlags

from isoseg.errors import DataError, OptionError
from isoseg.io.maps.record import FORMAT_TAG, MapRecord
from isoseg.io.maps.side_files import names_in_dataset, read_style, style_path
from isoseg.io.maps.writer import Layout, Palette
from isoseg.io.read.files import FileRaster
from isoseg.io.read.handles import GDAL_ERRORS, Handles, described_as_vrt
from isoseg.io.redaction import redact
from isoseg.legend import Legend, MapClass, hex_color
from isoseg.palette import spread_colors
from isoseg.staging import PathLike
from isoseg.tiles import Window


def is_own_map(path: PathLike) -> bool:
    """Whether isoseg wrote this raster."""
    handles = Handles(os.fsdecode(path))
    try:
        return FORMAT_TAG in handles.get().tags()
    except GDAL_ERRORS:
        return False
    finally:
        handles.close()


class LabelMap:
    """One band of whole numbers, with whatever names and colours it has. Use it in a `with` block."""

    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise OptionError(
                f"give the map's path, not a {type(path).__name__}; a result has it as .path, "
                "and a DataArray is written with .rio.to_raster"
            )
        self.path = os.fsdecode(path)
        self.name = redact(self.path)
        self._raster = FileRaster(self.path, self.name)
        self._handles = Handles(self.path)
        self.grid, self.bounds = self._raster.grid, Window.whole(self._raster.grid.shape)
        try:
            dataset = self._handles.get()
            if dataset.count != 1 or not dataset.dtypes[0].startswith(("int", "uint")):
                held = f"{dataset.count} bands" if dataset.count != 1 else f"{dataset.dtypes[0]} values"
                raise DataError(f"{self.name} has {held}; give a map, with one band of an integer type")
            self.dtype = np.dtype(dataset.dtypes[0])
            self.nodata: float | None = dataset.nodata
            self.has_mask = MaskFlags.per_dataset in dataset.mask_flag_enums[0]
            self.record = MapRecord.from_tags(dataset.tags(), self.name)
        except BaseException:
            self.close()
            raise

    @property
    def files(self) -> tuple[str, ...]:
        return (*self._raster.files(), str(style_path(Path(self.path))))

    def read(self, window: Window) -> np.ndarray:
        """The values in `window`; a masked array if the file stores a mask."""
        values, hidden = self._raster.read(window, [0])
        return np.ma.MaskedArray(values[0], hidden is not None and hidden[0]) if self.has_mask else values[0]

    def is_labelled(self, labels: np.ndarray) -> np.ndarray:
        """Where values read from this map are classes, and not nodata."""
        return (np.asarray(labels) != self.nodata) & ~np.asarray(getattr(labels, "mask", False))

    @cached_property
    def palette(self) -> Palette | None:
        with suppress(ValueError):  # rasterio's way of saying that there is none.
            return self._handles.get().colormap(1)
        return None

    @property
    def layout(self) -> Layout:
        """For a copy that keeps this map's type, nodata tag, palette and metadata."""
        return Layout(self.grid, self.dtype.name, self.nodata, self.palette, self._handles.get().tags())

    def legend(self, values: Any = ()) -> Legend:
        """The classes that the map names, and any further `values`.

        A QGIS style outranks GDAL's names and our record, since that is where users edit them. One that
        nobody has edited adds nothing to those, and may have been left by another map of this name.
        """
        names = {item.value: item.name for item in self.record.legend} | self._stored_names()
        colors = {value: hex_color(rgba) for value, rgba in (self.palette or {}).items()}
        for item in read_style(Path(self.path), only_if_edited=bool(names)):
            names[item.value], colors[item.value] = item.name, item.color
        known = sorted(value for value in {*names, *values} if value != self.nodata)
        colors = dict(zip(known, spread_colors(len(known)), strict=True)) | colors
        unnamed = (MapClass.unnamed(value, colors[value]) for value in known)
        return tuple(MapClass(item.value, names.get(item.value) or item.name, item.color) for item in unnamed)

    def _stored_names(self) -> dict[int, str]:
        # rasterio shows neither category names nor attribute tables, but a VRT of the file lists both.
        with self._handles.environment():
            return names_in_dataset(described_as_vrt(self._handles.get()))

    def close(self) -> None:
        self._raster.close()
        self._handles.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.close()
