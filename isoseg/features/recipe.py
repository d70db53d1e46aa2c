"""The fitted steps that turn a patch of pixels into features."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from isoseg.bands import Band, BandSet
from isoseg.errors import OptionError
from isoseg.features import energy
from isoseg.features.compute import compute
from isoseg.features.patch import Patch
from isoseg.features.steps import Denoise, Energy, Index, Lab, Stretch, Taper, Texture
from isoseg.features.stored import decode, encode


@dataclass(frozen=True)
class Recipe:
    """The steps. The features are components, indices, textures, energies and position, in that order.

    The fields are the stored format: a new one needs a default that does nothing.
    """

    names: tuple[str, ...]
    stretches: tuple[Stretch, ...]
    """One for each band."""
    fill_gaps: bool = False
    """Interpolate missing bands before anything else."""
    lab: Lab | None = None
    """Applied before the stretches. Indices and textures see the bands as they were."""
    projection: tuple[tuple[float, ...], ...] | None = None
    """(components, bands), applied to the stretched bands. Without it, they are the components."""
    taper: Taper | None = None
    indices: tuple[Index, ...] = ()
    denoise: Denoise | None = None
    """Applied to the components and indices together."""
    textures: tuple[Texture, ...] = ()
    energy: Energy | None = None
    """Applied to all of the above, whose windows it widens."""
    position: float = 0.0
    """The gain of a pixel's row and column, as shares of the scene's longer side; 0 leaves them out."""

    def __post_init__(self) -> None:
        bands = range(len(self.stretches))
        used = [band for index in self.indices for band in (index.first, index.second)]
        used += [term.band for texture in self.textures for term in texture.terms]
        count = self.local_count + (len(energy.NAMES) if self.energy else 0)
        if not (
            self.component_count
            and len(self.names) == count + (2 if self.position else 0)
            and (self.lab is None or len(bands) == 3)
            and (self.energy is None or len(self.energy.lows) == self.local_count)
            and (self.energy is None or len(self.energy.centres) == len(self.energy.matrix) == count)
            and all(len(row) == len(bands) > 0 for row in self.projection or ())
            and (self.taper is None or len(self.taper.centres) == self.component_count)
            and all(band in bands for band in used)
        ):
            raise ValueError("the feature steps disagree about the number of bands or features")

    @property
    def component_count(self) -> int:
        return len(self.stretches if self.projection is None else self.projection)

    @property
    def pixelwise_count(self) -> int:
        return self.component_count + len(self.indices)

    @property
    def local_count(self) -> int:
        """How many features there are before energy and position."""
        return self.pixelwise_count + sum(len(step.sizes) for step in self.textures)

    @property
    def local_halo(self) -> int:
        reaches = [size // 2 for texture in self.textures for size in texture.sizes]
        return max([self.denoise.halo if self.denoise else 0, *reaches])

    @property
    def halo(self) -> int:
        """The pixels of context that `compute` needs on each side."""
        return self.local_halo + (energy.halo(self.energy.size) if self.energy else 0)

    def compute(self, patch: Patch, bands: BandSet) -> np.ndarray:
        """Finite float32 features (d, rows - 2 halo, cols - 2 halo), from values stored as `bands` says.

        A pixel's features are the same to the last bit wherever it lies, in whatever patch.
        """
        return compute(self, patch, bands)

    def from_bands(self, values: np.ndarray) -> np.ndarray:
        """The features (k, d) of uniform ground with these physical band values (k, bands)."""
        values = np.asarray(values, np.float64)
        for name, step in (("texture", self.textures), ("energy", self.energy), ("position", self.position)):
            if step:
                raise OptionError(
                    f"band values cannot give starting centres for `{name}`; leave one of them out"
                )
        if values.ndim != 2 or values.shape[1] != len(self.stretches):
            raise OptionError(f"each starting centre needs {len(self.stretches)} values, one for each band")
        physical = BandSet(tuple(Band(number + 1) for number in range(values.shape[1])), values.shape[1])
        return self.of_pixels(values.T, physical).T

    def of_pixels(self, values: np.ndarray, bands: BandSet) -> np.ndarray:
        """The components and indices (d, n) of lone pixels, from their stored `values` (bands, n)."""
        alone = replace(
            self,
            names=self.names[: self.pixelwise_count],
            denoise=None,
            textures=(),
            energy=None,
            position=0.0,
        )
        nowhere = np.zeros((1, 1))
        patch = Patch(values[:, None], np.ones((1, values.shape[1]), bool), nowhere, nowhere)
        return alone.compute(patch, bands)[:, 0]

    def to_dict(self) -> dict[str, Any]:
        return encode(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. Damage raises KeyError, TypeError or ValueError."""
        return decode(cls, stored)
