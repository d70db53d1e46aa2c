"""What a file's name says: whether it is a raster, and which band of which scene."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from isoseg.bands import common_name_in

# In order of preference, for a band that is there in several.
IMAGERY = (
    *(".tif", ".tiff", ".gtif", ".gtiff", ".jp2", ".j2k", ".img", ".vrt", ".bil", ".bip", ".bsq", ".dat"),
    *(".nc", ".nc4", ".h5", ".he5", ".hdf", ".gpkg", ".ntf", ".pix", ".rst", ".sdat", ".ers", ".asc", ".hgt"),
)
PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif")

_NUMBERED = re.compile(
    r"(?<![a-z\d])(?:s[rt]_)?(?:b|band[_ -]?)(?P<number>0?8a|\d{1,3})(?:_vcid_(?P<gain>\d))?(?![a-z\d])",
    re.IGNORECASE,
)
_RESOLUTION = re.compile(r"[_.-](\d+)m(?![a-z\d])", re.IGNORECASE)
# Sentinel-2's masks and Landsat 7's gap masks carry the numbers of the bands that they describe.
_MASK = re.compile(r"(^|_)(MSK_|GM_B)")


class BandFile(NamedTuple):
    member: str
    band: str
    """As in B4, B04, B8A or red."""
    scene: tuple[str, str]
    """The folder and the rest of the name, which the bands of one scene share."""


def suffix(member: str) -> str:
    return PurePosixPath(member).suffix.lower()


def preference(member: str) -> tuple[int, int]:
    """Sorts the finest of a band's resolutions first, then the best of its formats."""
    metres = _RESOLUTION.search(PurePosixPath(member).stem)
    kind = suffix(member)
    return int(metres[1]) if metres else 0, IMAGERY.index(kind) if kind in IMAGERY else len(IMAGERY)


def home(member: str) -> str:
    """The folder of a file's scene; in a .SAFE that is the granule's."""
    return re.sub(r"((^|/)(IMG_DATA|QI_DATA|R\d0m|qi))+$", "", member.rpartition("/")[0])


def band_file(member: str) -> BandFile | None:
    stem = _RESOLUTION.sub("", PurePosixPath(member).stem)
    if suffix(member) not in IMAGERY + PICTURES or _MASK.search(stem):
        return None
    if len(numbered := list(_NUMBERED.finditer(stem))) == 1:
        (match,) = numbered
        band = f"B{match['number'].upper()}" + (f"_VCID_{match['gain']}" if match["gain"] else "")
        return BandFile(member, band, (home(member), stem[: match.start()] + stem[match.end() :]))
    last = re.search(
        r"(red[_ -]?edge[_ -]?\d?|near[_ -]?infrared|swir[_ -]?\d+|[a-z\d]+)$", stem, re.IGNORECASE
    )
    if last and not numbered and common_name_in(last[0]):
        return BandFile(member, last[0], (home(member), stem[: last.start()]))
    return None
