"""Which bands and pixels of the input are used."""

import math
import os
import re
from typing import Any

from isoseg.errors import OptionError
from isoseg.options.base import Options, option
from isoseg.options.kinds import FLAG, INPUT_FILE, TEXT, Kind, require, several, to_integer
from isoseg.options.limits import MAX_BANDS

Box = tuple[float, float, float, float] | tuple[float, float, float, float, str]
"""xmin, ymin, xmax, ymax and, unless it is the scene's, a CRS."""

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBERS = re.compile(rf"\s*({_NUMBER}(?:[\s,]+{_NUMBER})+)(?:[\s,]+(\S.*))?\s*", re.DOTALL)


def _band_list(value: Any) -> tuple[int | str, ...]:
    bands = tuple(band for span in several(Kind(_band_span, "", "")).parse(value) for band in span)
    require(0 < len(bands) <= MAX_BANDS)
    return bands


def _band_span(value: Any) -> range | tuple[str]:
    if not isinstance(value, str):
        first = last = to_integer(value)
    elif numbers := re.fullmatch(r"(-?\d{1,4})(?:\s*-\s*(\d{1,4}))?", value):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
    else:
        require(value != "")
        return (value,)
    require(1 <= first <= last)
    return range(first, last + 1)


def _crs(value: Any) -> str:
    text = value.to_wkt() if hasattr(value, "to_wkt") else str(value).strip()
    require(text != "")
    return f"EPSG:{text}" if text.isdigit() else text


def _area(value: Any) -> str | Box:
    if isinstance(value, str | os.PathLike):
        box = _NUMBERS.fullmatch(value) if isinstance(value, str) else None
        if box is None or os.path.exists(value):  # noqa: PTH110 (pathlib raises on a long WKT)
            return os.fspath(value)
        value = [*re.split(r"[\s,]+", box[1]), *filter(None, [box[2]])]
    xmin, ymin, xmax, ymax = map(float, value[:4])
    require(len(value) <= 5 and xmin < xmax and ymin < ymax and math.isfinite(xmax - xmin + ymax - ymin))
    if len(value) == 4 or value[4] is None:
        return xmin, ymin, xmax, ymax
    # QGIS writes "xmin,xmax,ymin,ymax [CRS]", which must not pass for our order.
    require(not _crs(value[4]).startswith("["))
    return xmin, ymin, xmax, ymax, _crs(value[4])


BANDS = Kind(_band_list, "band numbers from 1, ranges or names, as in 1-4,7 or red,nir", "BANDS")
NODATA = Kind(float, "a number or nan", "VALUE", "number")
CRS = Kind(_crs, "a coordinate system, such as EPSG:32633", "CRS")
AREA = Kind(_area, "a polygon file, or a box as xmin,ymin,xmax,ymax[,CRS]", "FILE|BOX")


class InputOptions(Options):
    section = "Input"

    bands: tuple[int | str, ...] | None = option(
        None,
        BANDS,
        "Bands to use, by number, range or name: 1-4,7 or red,nir,swir1 or B04. Default: all.",
        short="-b",
        everyday=True,
    )
    aoi: str | Box | None = option(
        None,
        AREA,
        "Crop and mask to an area: a GeoPackage, shapefile or GeoJSON of polygons, or a box as "
        "xmin,ymin,xmax,ymax in the scene's coordinates or followed by a CRS, as in ...,EPSG:4326.",
        everyday=True,
    )
    mask: str | None = option(
        None,
        INPUT_FILE,
        "A raster, on any grid, that is 0 or nodata where pixels are to be left out; or a product's "
        "QA_PIXEL or SCL file. For polygons, use `aoi`.",
    )
    nodata: float | None = option(
        None, NODATA, "The stored value that marks missing pixels, in place of the input's own tag."
    )
    subdataset: str | None = option(
        None, TEXT, "The variable or table to read from a NetCDF, HDF5 or GeoPackage file that has several."
    )
    crs: str | None = option(
        None, CRS, "Assign this coordinate system to the input, in place of its own. Nothing is warped."
    )
    quality_mask: bool = option(
        True, FLAG, "Leave out the cloud and shadow that a satellite product's quality band flags."
    )
    guess: bool = option(
        True, FLAG, "Recognise fill that is not tagged as nodata, and near infrared that is tagged as alpha."
    )

    def check(self) -> None:
        super().check()
        if str(self.mask).lower().endswith((".shp", ".geojson", ".kml")):
            raise OptionError("`mask` takes a raster; give polygons as `aoi`")
