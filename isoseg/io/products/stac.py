"""A STAC item whose assets lie beside it."""

import json
import math
import posixpath
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from isoseg.bands import COMMON_NAMES, common_name_in, name_key
from isoseg.errors import DataError
from isoseg.io.products.filenames import IMAGERY, band_file, preference, suffix
from isoseg.io.products.folders import Folder
from isoseg.io.products.named import best_quality
from isoseg.io.products.product import Description, Product
from isoseg.io.products.sensors import MSI
from isoseg.io.read.quality import quality_named

Json = dict[str, Any]

_NOT_DATA = {
    "thumbnail",
    "overview",
    "metadata",
    "cloud",
    "cloud-shadow",
    "snow-ice",
    "data-mask",
    "saturation",
}


def stac_product(folder: Folder, member: str) -> Product | None:
    """None if the member is not a STAC item."""
    try:
        item = json.loads(folder.text(member))
    except ValueError:
        return None
    if not isinstance(item, dict) or item.get("type") != "Feature" or "assets" not in item:
        return None
    try:
        return _product(folder, member, item)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DataError(
            f"{folder.root / member} is not a sound STAC item ({error!r}); give the band files instead"
        ) from None


def _product(folder: Folder, member: str, item: Json) -> Product:
    found: dict[str, tuple[float, list[Description]]] = {}
    visual = found.copy()
    qualities = {}
    for key, asset in item["assets"].items():
        file = _locate(folder, member, asset["href"])
        roles = set(asset.get("roles") or ())
        if file is None or suffix(file) not in IMAGERY:
            continue
        if quality := quality_named(key) or quality_named(posixpath.basename(file)):
            qualities[file] = quality
        elif not roles & _NOT_DATA and (bands := _bands(item["properties"], key, asset, file)):
            is_visual = "visual" in roles or key.startswith("visual")
            (visual if is_visual and "data" not in roles else found)[file] = bands
    found = found or visual
    by_wavelength = all(math.isfinite(wavelength) for wavelength, _ in found.values())

    def order(file: str) -> tuple[Any, ...]:
        wavelength, (first, *_) = found[file]
        known = COMMON_NAMES.index(first.common_name) if first.common_name in COMMON_NAMES else math.inf
        return wavelength if by_wavelength else known, preference(file)

    best = best_quality(list(qualities)) or next(iter(qualities.items()), None)
    assets = {file: found[file][1] for file in sorted(found, key=order)}
    return Product(str(item.get("id", member)), assets, best, [member])


def _locate(folder: Folder, item: str, href: str) -> str | None:
    """The asset's file. One that was downloaded keeps its address, but lies beside the item."""
    here, path = posixpath.dirname(item), unquote(urlsplit(href).path)
    for candidate in href, path, posixpath.basename(path.replace("\\", "/")):
        member = posixpath.normpath(posixpath.join(here, candidate))
        if member in folder.members:
            return member
        if not folder.archive_prefix and "://" not in candidate and Path(folder.file(member)).is_file():
            return member
    return None


def _bands(properties: Json, key: str, asset: Json, file: str) -> tuple[float, list[Description]] | None:
    """The asset's first wavelength and its bands, if it is spectral."""
    named = band_file(file)
    fields = _band_fields(properties, asset)
    platform = str(properties.get("platform")).lower()
    descriptions = []
    for band in fields:
        name = named.band if named and len(fields) == 1 else band.get("name") or key
        common_name = band.get("common_name") or common_name_in(key) or common_name_in(name)
        if "sentinel-2" in platform:
            common_name = MSI.get(name_key(name), common_name)
        elif "landsat" in platform and common_name == "nir08":
            common_name = "nir"  # As from its MTL file, so that one model serves both.
        if not (common_name or named or "center_wavelength" in band or len(fields) > 1):
            return None
        scale, offset, nodata = _scaling(properties, band, is_original=key.endswith("-jp2"))
        descriptions.append(Description(name, common_name, scale, offset, nodata))
    return float(fields[0].get("center_wavelength", math.nan)), descriptions


def _band_fields(properties: Json, asset: Json) -> list[Json]:
    """Each band's fields without their prefixes, whichever version of STAC arranged them."""
    lists = [asset.get(key) or [] for key in ("eo:bands", "raster:bands", "bands")]
    lists[0] = [properties["eo:bands"][band] if isinstance(band, int) else band for band in lists[0]]
    merged = []
    for index in range(max(1, *map(len, lists))):
        parts = [asset, *(bands[index] for bands in lists if index < len(bands))]
        merged.append({name.rpartition(":")[2]: value for part in parts for name, value in part.items()})
    return merged


def _scaling(properties: Json, band: Json, is_original: bool) -> tuple[float | None, float, float | None]:
    scale, offset, nodata = band.get("scale"), band.get("offset"), band.get("nodata")
    if scale is None and (baseline := properties.get("s2:processing_baseline")):
        scale, offset, nodata = 1e-4, -0.1 if float(baseline) >= 4 else 0, 0
    # Earth Search takes the offset out of its GeoTIFFs, and lists it all the same.
    applied = any(value is True for name, value in properties.items() if name.endswith(":boa_offset_applied"))
    if applied and not is_original:
        offset = 0
    return (
        None if scale is None and not offset else float(scale or 1),
        float(offset or 0),
        None if nodata is None else float(nodata),
    )
