"""What a product's files hold, as its names and metadata tell."""

from dataclasses import dataclass, field
from typing import NamedTuple

from isoseg.io.read.quality import Quality

# These see the atmosphere or heat, or only repeat the other bands more sharply.
_NOT_REFLECTANCE = frozenset({"nir09", "cirrus", "pan", "lwir", "lwir11", "lwir12"})


class Description(NamedTuple):
    """One band of a file. None leaves the file's own tag in force."""

    name: str
    common_name: str | None = None
    scale: float | None = None
    offset: float = 0.0
    nodata: float | None = None

    @property
    def is_reflectance(self) -> bool:
        return self.common_name not in _NOT_REFLECTANCE


@dataclass
class Product:
    """One scene. Its files are named as members of a folder."""

    label: str
    assets: dict[str, list[Description]]
    """The bands of each file, with the files in spectral order."""
    quality: tuple[str, Quality] | None = None
    metadata: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """Reflectance bands that the sensor has, and the folder lacks."""

    @property
    def reflectance(self) -> list[str]:
        """The files to use by default, one for each band; the first is the best."""
        best: dict[str, str] = {}
        for member, bands in self.assets.items():
            if any(band.is_reflectance for band in bands):
                best.setdefault(bands[0].name, member)
        return list(best.values())
