"""Options that decide how pixels become feature vectors."""

from collections.abc import Iterable, Mapping
from typing import Any

from isoseg.errors import OptionError
from isoseg.options.base import Options, option
from isoseg.options.kinds import FLAG, Kind, choice, number, require, several, window_size
from isoseg.options.limits import MAX_BANDS, MAX_WINDOW
from isoseg.options.presets import PRESETS

INDICES = {"ndvi": ("nir", "red"), "ndwi": ("green", "nir"), "ndbi": ("swir16", "nir")}
"""The bands A and B of each named normalised difference (A - B) / (A + B)."""
CUBE_BANDS, CUBE_COMPONENTS = 16, 8
"""`pca` auto reduces more bands than the first to as many components as the second."""


def _index(value: Any) -> str:
    require(isinstance(value, str))
    if value.lower() in INDICES:
        return value.lower()
    first, second = (name.strip() for name in value.split(":"))
    require(bool(first and second))
    return f"{first}:{second}"


def _components(value: Any) -> str | int | float:
    if str(value).lower() == "auto":
        return "auto"
    amount = number(0, MAX_BANDS).parse(value)
    require(not isinstance(value, bool) and (amount < 1 or amount.is_integer()))
    return int(amount) if amount.is_integer() else amount


def _weights(value: Any) -> tuple[str, ...]:
    """From text, a mapping or pairs, to NAME=WEIGHT strings."""
    if isinstance(value, str):
        pairs = (part.rsplit("=", 1) for part in value.split(","))
        return tuple(f"{name.strip()}={number(0, 1000).parse(weight)}" for name, weight in pairs)
    if isinstance(value, Mapping):
        return _weights(f"{name}={weight}" for name, weight in value.items())
    require(isinstance(value, Iterable))
    return tuple(item for part in value for item in _weights(part))


INDEX = Kind(_index, f"{', '.join(INDICES)} or two bands, as in B08:B04", "NAME|A:B")
COMPONENTS = Kind(_components, "a count, a share below 1, auto, or 0 for none", "N|SHARE|auto")
WEIGHTS = Kind(_weights, "names with weights from 0 to 1000, as in nir=2", "NAME=W[,...]", repeatable=True)


class FeatureOptions(Options):
    section = "Features"

    preset: str | None = option(
        None,
        choice(*PRESETS),
        "A named set of defaults: landcover (the default) for imagery of the ground, spectral for each "
        "pixel alone, photo for pictures, texture for patterns.",
        everyday=True,
    )
    texture: tuple[int, ...] | None = option(
        None,
        several(window_size(MAX_WINDOW)),
        "Add the local standard deviation of brightness, in windows of each of these sizes.",
    )
    texture_per_band: bool = option(False, FLAG, "Measure `texture` in each band, not in brightness.")
    index: tuple[str, ...] = option(
        (), several(INDEX), "Add ndvi, ndwi, ndbi, or (A - B) / (A + B) for any two bands A:B."
    )
    fill_gaps: bool = option(
        False, FLAG, "Interpolate a pixel's missing bands from the bands either side, as in a time series."
    )
    clip: float | None = option(
        None, number(0, 49, "PERCENT"), "Clip this percentage of each band's values at either end."
    )
    transform: str | None = option(
        None,
        choice("none", "log", "box-cox", "yeo-johnson", "lab"),
        "Stretch each band's dark values and compress its bright ones; lab turns RGB into CIELAB colour.",
    )
    scaling: str | None = option(
        None,
        choice("z-score", "robust", "none"),
        "Standardise each feature by mean and standard deviation, by median and quartiles, or not at all.",
    )
    weights: tuple[str, ...] = option(
        (), WEIGHTS, "Multiply bands, indices, or the groups bands, index and texture, after scaling."
    )
    pca: str | int | float | None = option(
        None,
        COMPONENTS,
        "Reduce the bands to this many principal components, or to this share of their variance; "
        "auto reduces only hyperspectral cubes.",
    )
    whiten: float | None = option(
        None, number(0, 1), "Even out the principal components' spreads: 0 not at all, 1 fully."
    )
    taper: float | None = option(
        None,
        number(0, 100),
        "Draw in far values logarithmically, beyond this many standard deviations; 0 for not at all.",
    )
    denoise: int | None = option(
        None, window_size(31), "Average each pixel with its like neighbours in a window of this size."
    )
    energy: int | None = option(
        None,
        window_size(MAX_WINDOW),
        "Describe each pixel by the pattern in a window of this size, at three scales and four angles.",
    )
    position: float | None = option(
        None,
        number(0, 1000, "WEIGHT"),
        "Add each pixel's row and column, for compact classes. At 1 they weigh as much as all else.",
    )

    def check(self) -> None:
        super().check()
        if self.energy and self.weights:
            raise OptionError(
                "`energy` weighs the features by itself; leave out `weights`, or give `energy` 0"
            )
