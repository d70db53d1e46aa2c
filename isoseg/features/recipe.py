"""The fitted steps that turn a patch of pixels into features."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from isoseg.bands import BandSet
from isoseg.features.patch import Patch


@dataclass(frozen=True)
class Recipe:
    names: tuple[str, ...]
    centre: tuple[float, ...]
    spread: tuple[float, ...]

    @property
    def halo(self) -> int:
        return 0

    def compute(self, patch: Patch, bands: BandSet) -> np.ndarray:
        """Features (d, rows - 2 halo, cols - 2 halo) as float32."""
        out = np.empty(patch.values.shape, np.float32)
        for i, band in enumerate(bands.used):
            physical = np.where(patch.valid, patch.values[i], 0) * np.float64(band.scale) + band.offset
            out[i] = np.clip((physical - self.centre[i]) / self.spread[i], -1e6, 1e6)
        return out

    def from_bands(self, values: np.ndarray) -> np.ndarray:
        """Features (k, d) of pixels with these physical band values (k, bands)."""
        return ((np.asarray(values) - self.centre) / self.spread).astype(np.float32)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(**{key: tuple(value) for key, value in stored.items()})
