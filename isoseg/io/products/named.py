"""Products whose file names tell the bands: Landsat, Sentinel-2, HLS, and plain folders."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from xml.etree.ElementTree import ParseError

from isoseg.bands import COMMON_NAMES, common_name_in, name_key
from isoseg.io.products import sensors
from isoseg.io.products.filenames import IMAGERY, BandFile, band_file, home, preference, suffix
from isoseg.io.products.folders import Folder
from isoseg.io.products.product import Description, Product
from isoseg.io.products.radiometry import Scaling, landsat_scaling, sentinel_scaling
from isoseg.io.read.handles import truncated
from isoseg.io.read.quality import QUALITY_BANDS, Quality, quality_named

MTL = re.compile(r"_?MTL\.(txt|xml|json)$", re.IGNORECASE)
MTD = re.compile(r"(MTD_MSIL\w+|product_metadata)\.xml$")


def named_products(folder: Folder, wanted: Collection[str]) -> list[Product]:
    """The scenes in a folder that have a band among the members `wanted`."""
    scenes = defaultdict(list)
    for file in filter(None, map(band_file, folder.members)):
        scenes[file.scene].append(file)
    homes = [place for (place, _), files in scenes.items() if len(files) > 1]
    return [
        _product(folder, files, alone=homes.count(place) <= 1)
        for (place, _), files in scenes.items()
        if any(file.member in wanted for file in files)
    ]


def _product(folder: Folder, files: list[BandFile], alone: bool) -> Product:
    place, stem = files[0].scene
    label = stem.strip("_.- ")
    beside = [member for member in folder.members if home(member) == place]
    own = [member for member in beside if posixpath.basename(member).startswith(label)]
    scaling, metadata, identity = _metadata(folder, place, own, beside if alone else own, label)

    folder_name = posixpath.basename(place) or folder.root.name
    sensor = sensors.sensor_of([file.band for file in files], identity, stem, folder_name)
    zero_is_fill = metadata or sensors.LANDSAT_ID.search(stem)
    assets = {}
    for file in sorted(files, key=lambda file: (_rank(file.band, sensor), preference(file.member))):
        key = name_key(file.band)
        scale, offset = scaling.get(key, (None, 0.0))
        common_name = sensor.get(key) or common_name_in(file.band)
        assets[file.member] = [
            Description(file.band, common_name, scale, offset, 0 if zero_is_fill else None)
        ]
    quality = best_quality(own) or (best_quality(beside) if alone else None)
    present = {name_key(file.band) for file in files}
    absent = (Description(key.upper(), common) for key, common in sensor.items() if key not in present)
    missing = [f"{band.name} ({band.common_name})" for band in absent if band.is_reflectance]
    return Product(label or folder_name, assets, quality, metadata, missing)


def _metadata(
    folder: Folder, place: str, own: list[str], nearby: list[str], label: str
) -> tuple[Scaling, list[str], str]:
    """The scaling, the member that gave it, and a name that tells the sensor."""
    # Bands that were clipped and renamed still bear their product's identifier.
    product = sensors.LANDSAT_ID.search(label)
    related = [member for member in nearby if not product or product[0] in posixpath.basename(member)]
    for member in filter(MTL.search, own + related):
        text = folder.text(member)
        identity = sensors.LANDSAT_ID.search(text)
        return landsat_scaling(text), [member], identity[0] if identity else ""
    above = [member for member in filter(MTD.search, folder.members) if _is_above(member, place)]
    if not above:
        return {}, [], ""
    member = max(above, key=len)
    try:
        return sentinel_scaling(folder.read(member)), [member], "Sentinel-2"
    except (ParseError, ValueError) as error:
        raise truncated(str(folder.root / member), error) from None


def _is_above(member: str, place: str) -> bool:
    parent = posixpath.dirname(member)
    return not parent or f"{place}/".startswith(f"{parent}/")


def _rank(band: str, sensor: sensors.Sensor) -> tuple[int, int]:
    """Spectral order where it is known, and else numerical."""
    if (key := name_key(band)) in sensor:
        return 0, list(sensor).index(key)
    if common_name := common_name_in(band):
        return 1, COMMON_NAMES.index(common_name)
    return 2, int(re.findall(r"\d+", band)[0])


def best_quality(members: Sequence[str]) -> tuple[str, Quality] | None:
    found = [
        (member, quality)
        for member in members
        if suffix(member) in (*IMAGERY, ".gml") and (quality := quality_named(posixpath.basename(member)))
    ]
    return min(found, key=lambda item: (QUALITY_BANDS.index(item[1]), preference(item[0])), default=None)
