"""Making maps and references, and reading vector files."""

import csv

import numpy as np
import pyogrio
import pyproj
import shapely
from making import UTM, read

from isoseg.io.maps.reader import LabelMap


def patches(shape, classes=5, side=6, seed=0):
    """Square patches of random classes from 1."""
    coarse = np.random.default_rng(seed).integers(1, classes + 1, [-(-n // side) for n in shape], np.uint8)
    return coarse.repeat(side, 0).repeat(side, 1)[: shape[0], : shape[1]].copy()


def ground(rows, cols, transform=UTM["transform"]):
    """x and y of pixel centres."""
    return transform.c + transform.a * (np.add(cols, 0.5)), transform.f + transform.e * (np.add(rows, 0.5))


def lon_lat(x, y, crs=UTM["crs"]):
    return pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)


def write_table(path, **columns):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def write_points(path, rows, cols, labels):
    x, y = ground(rows, cols)
    return write_table(path, x=x, y=y, **{"class": labels})


def write_shapes(path, shapes, crs=UTM["crs"], **fields):
    values = [np.array(column, object if isinstance(column[0], str) else None) for column in fields.values()]
    pyogrio.raw.write(
        str(path), shapely.to_wkb(shapes), values, list(fields), geometry_type="Unknown", crs=crs
    )
    return path


def read_shapes(path):
    """The shapes, their fields by name, and the CRS."""
    meta, _, shapes, values = pyogrio.raw.read(str(path))
    return shapely.from_wkb(shapes), dict(zip(meta["fields"], values, strict=True)), meta["crs"]


def names_of(path):
    with LabelMap(path) as labels:
        return {item.value: item.name for item in labels.legend()}


def names_at_pixels(path):
    names = names_of(path)
    return np.array([names.get(value, "") for value in range(256)])[read(path)]
