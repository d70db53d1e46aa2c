"""The scales and offsets that turn Landsat's and Sentinel-2's stored numbers into reflectance."""

import re
from xml.etree import ElementTree

from isoseg.io.products.sensors import MSI

Scaling = dict[str, tuple[float, float]]
"""Scale and offset by band, spelled as the sensors' tables do."""

_LEVEL_2 = "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS"


def landsat_scaling(mtl: str) -> Scaling:
    """From an MTL file as text, JSON or XML, which differ only in their punctuation.

    A Level-2 file repeats the same keys with the factors of the Level-1 product that it came from.
    """
    sections = mtl.split(_LEVEL_2)
    found: dict[tuple[str, str], float] = {}
    pattern = r'REFLECTANCE_(MULT|ADD)_BAND_(\d+)["\s=:>]+([-+]?\d[\d.]*(?:[eE][-+]?\d+)?)'
    for kind, band, value in re.findall(pattern, sections[1] if len(sections) > 1 else mtl):
        found.setdefault((kind, band), float(value))
    return {
        f"b{band}": (scale, found["ADD", band])
        for (kind, band), scale in found.items()
        if kind == "MULT" and scale and ("ADD", band) in found
    }


def sentinel_scaling(xml: bytes) -> Scaling:
    """From MTD_MSIL1C.xml or MTD_MSIL2A.xml. Products before baseline 04.00 list no offsets."""
    quantification, offsets = None, {}
    for element in ElementTree.fromstring(xml).iter():
        tag = element.tag.rpartition("}")[2]
        if re.fullmatch("(L2A_)?(BOA_)?QUANTIFICATION_VALUE", tag):
            quantification = float(element.text or "")
        elif tag in ("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET"):
            offsets[int(element.get("band_id", ""))] = float(element.text or "")
    if not quantification:
        return {}
    return {
        band: (1 / quantification, offsets.get(index, 0) / quantification) for index, band in enumerate(MSI)
    }
