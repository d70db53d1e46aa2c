"""What a scene's bands are called and measure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# STAC's common names in spectral order, each with the other spellings in use.
_SPELLINGS = {
    "coastal": ("coastalaerosol", "ultrablue"),
    "blue": (),
    "green": (),
    "yellow": (),
    "red": (),
    "rededge": (),
    "rededge071": ("rededge1",),
    "rededge075": ("rededge2",),
    "rededge078": ("rededge3",),
    "nir": ("nearinfrared", "nearir", "nir1"),
    "nir08": ("narrownir", "nirnarrow"),
    "nir09": ("watervapour", "watervapor"),
    "cirrus": (),
    "swir16": ("swir1",),
    "swir22": ("swir2",),
    "pan": ("panchromatic",),
    "lwir": ("thermal", "tir"),
    "lwir11": ("tirs1",),
    "lwir12": ("tirs2",),
}
COMMON_NAMES = tuple(_SPELLINGS)
_BY_SPELLING = {spelling: name for name, others in _SPELLINGS.items() for spelling in (name, *others)}


def common_name_in(text: str) -> str | None:
    """The common name that a band's description spells out, as "B5 swir1" and "Near infrared" do."""
    words = re.findall(r"[a-z0-9]+", text.lower())
    runs = ("".join(words[start : start + n]) for n in (3, 2, 1) for start in range(len(words)))
    longest = next((run for run in runs if run in _BY_SPELLING), None)
    if longest is None:
        return None
    # Any other word, as in "red/nir" or "nir variance", may make it something else.
    rest = "".join(words).replace(longest, "", 1)
    harmless = re.fullmatch(r"(band|b|sr|toa|boa|surface|reflectance|nm|8a|\d)*", rest)
    return _BY_SPELLING[longest] if harmless else None


def name_key(name: str) -> str:
    """One spelling for B04, b4 and SR_B4, and for any name in either case."""
    return re.sub(r"^(?:sr_)?b0*(?=\d+a?$)", "b", name.strip().lower())


def declared_nodata(array: object) -> Any:
    """The nodata value in the attributes of an xarray DataArray; None for other arrays."""
    attrs = getattr(array, "attrs", {})
    return next((attrs[key] for key in ("_FillValue", "nodata", "missing_value") if key in attrs), None)


@dataclass(frozen=True)
class Band:
    number: int
    """Its place among the bands that the input offers, counted from 1."""
    name: str | None = None
    """As the input calls it, such as B04."""
    common_name: str | None = None
    """Its STAC common name, such as red, nir or swir16, where that is known."""
    scale: float = 1.0
    offset: float = 0.0
    """A physical value is the stored value * scale + offset."""

    @property
    def label(self) -> str:
        return self.name or self.common_name or f"band {self.number}"


@dataclass(frozen=True)
class BandSet:
    """The bands in use, in order, out of the `offered` that the input has."""

    used: tuple[Band, ...]
    offered: int

    def __len__(self) -> int:
        return len(self.used)

    def position(self, wanted: str) -> int | None:
        """The index in `used` of the band with this name, common name or number."""
        if wanted.isdecimal():
            return next((i for i, band in enumerate(self.used) if band.number == int(wanted)), None)
        return next(iter(positions_named(self.used, wanted)), None)


def positions_named(bands: Sequence[Band], wanted: str) -> list[int]:
    """The indices of the bands that answer best to a name. A stack of scenes may have several."""
    key, common = name_key(wanted), common_name_in(wanted)
    names = [name_key(band.label) for band in bands]
    common_names = [band.common_name or "" for band in bands]
    first_words = [name_key(name.partition(" ")[0]) for name in names]
    near_enough = {"nir": "nir08", "nir08": "nir", "rededge": "rededge071"}.get(common or "")
    for known, sought in (
        (names, key),
        (common_names, common),
        (first_words, key),
        (common_names, near_enough),
    ):
        if found := [index for index, name in enumerate(known) if name == sought]:
            return found
    return []
