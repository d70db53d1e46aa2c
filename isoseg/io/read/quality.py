"""The providers' quality bands, read as reasons for leaving a pixel out."""

import re
from typing import NamedTuple

import numpy as np

from isoseg.io.read.layer import Reading
from isoseg.io.read.screens import CLOUD, FILL, Rule, coded


class Quality(NamedTuple):
    pattern: str
    """Finds the band in a file name or an asset's key."""
    rule: Rule
    channels: int = 1


def _landsat(quality: Reading) -> np.ndarray:
    """Bit 0 is fill; 1 to 4 are dilated cloud, cirrus, cloud and shadow. The "clear" bit allows shadow."""
    bits = _integers(quality)
    return _codes(quality, fill=bits & 1 != 0, cloud=bits & 0b11110 != 0)


def _scene_classes(quality: Reading) -> np.ndarray:
    """0 is no data, 1 defective, 3 cloud shadow, 8 and 9 cloud, and 10 cirrus."""
    classes = _integers(quality)
    cloud = (classes == 1) | (classes == 3) | ((classes >= 8) & (classes <= 10))
    return _codes(quality, fill=classes == 0, cloud=cloud)


def _fmask(quality: Reading) -> np.ndarray:
    """255 is fill; bits 1 to 3 are cloud, next to cloud or shadow, and shadow."""
    bits = _integers(quality)
    return _codes(quality, fill=bits == 255, cloud=bits & 0b1110 != 0)


def _cloud_layers(quality: Reading) -> np.ndarray:
    """Opaque cloud, then cirrus. The file's third band, snow, is ground."""
    return coded(quality.values.any(axis=0), CLOUD)


def _integers(quality: Reading) -> np.ndarray:
    """A quality band that has been through a GIS may hold floats."""
    values = quality.values[0]
    return np.nan_to_num(values).clip(0, 65535).astype(np.uint16) if values.dtype.kind == "f" else values


def _codes(quality: Reading, fill: np.ndarray, cloud: np.ndarray) -> np.ndarray:
    codes = np.maximum(coded(fill, FILL), coded(cloud, CLOUD))
    if quality.gaps is not None:
        codes[quality.gaps[0]] = FILL
    return codes


# Where a product has several, the first is the best.
QUALITY_BANDS = (
    Quality("QA_PIXEL", _landsat),
    Quality("SCL", _scene_classes),
    Quality("Fmask", _fmask),
    Quality("MSK_CLASSI_B00", _cloud_layers, channels=2),
    Quality("MSK_CLOUDS_B00", _cloud_layers),
)


def quality_named(name: str) -> Quality | None:
    for quality in QUALITY_BANDS:
        if re.search(rf"(?<![a-z]){quality.pattern}(?![a-z])", name, re.IGNORECASE):
            # Outside HLS, a band called Fmask holds classes rather than these bits.
            return quality if quality.rule is not _fmask or "HLS." in name else None
    return None


def is_flags(band_name: str | None) -> bool:
    """Whether a band of a stack, by its name, holds codes and not measurements."""
    return bool(
        re.fullmatch(r"(S[RT]_)?QA(_\w+|\d\d)|\w+_QA|SCL|Fmask|MSK_\w+", band_name or "", re.IGNORECASE)
    )
