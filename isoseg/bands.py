"""What a scene's bands are called and measure."""

from dataclasses import dataclass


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
        for index, band in enumerate(self.used):
            if wanted.lower() in (str(band.number), band.label.lower(), band.common_name):
                return index
        return None
