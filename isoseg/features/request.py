"""What the options ask of a scene's bands. Needs no pixels, so mistakes are caught before any are read."""

from dataclasses import dataclass

from isoseg.bands import Band, BandSet
from isoseg.errors import OptionError
from isoseg.features import energy
from isoseg.options.features import INDICES, FeatureOptions

LAB_BANDS = BandSet((Band(1, "L"), Band(2, "a"), Band(3, "b")), 3)


def halo_for(options: FeatureOptions) -> int:
    """The pixels of context that these resolved options need on each side."""
    return max([options.denoise or 0, *(options.texture or ())]) // 2 + energy.halo(options.energy or 0)


@dataclass(frozen=True)
class Request:
    lab: bool
    """Whether LAB_BANDS take the place of the bands, from the stretch on."""
    band_weights: tuple[float, ...]
    indices: dict[str, tuple[int, int, float]]
    """Each index's two bands and its weight, by name."""
    texture_sizes: tuple[int, ...]
    texture_weight: float


def check_request(options: FeatureOptions, bands: BandSet) -> Request:
    """Find the bands that resolved options name, or raise OptionError."""
    if isinstance(options.pca, int) and options.pca > len(bands):
        raise OptionError(f"`pca` asks for {options.pca} components of {len(bands)} bands; ask for fewer")
    pairs = {name: _index_bands(name, bands) for name in options.index}
    sizes = tuple(dict.fromkeys(size for size in options.texture or () if size))
    lab = options.transform == "lab" and len(bands) == 3
    bands = LAB_BANDS if lab else bands

    groups: dict[str, list[int | str]] = {
        "bands": [*range(len(bands))],
        "index": [*pairs],
        "texture": ["texture"] if sizes else [],
    }
    weights = {member: 1.0 for members in groups.values() for member in members}
    for name, weight in (item.rsplit("=", 1) for item in options.weights):
        members = groups.get(name.lower()) or [index for index in pairs if index.lower() == name.lower()]
        if not members and (band := bands.position(name)) is not None:
            members = [band]
        if not members:
            raise OptionError(
                f"`weights` names {name!r}, which is no band, index or group in use; "
                f"the bands are {_listed(bands)}"
            )
        for member in members:
            weights[member] *= float(weight)
    if not any(weights.values()):
        raise OptionError("`weights` leaves nothing to classify; give some feature a weight above 0")
    indices = {name: (*pair, weights[name]) for name, pair in pairs.items()}
    return Request(
        lab, tuple(weights[band] for band in range(len(bands))), indices, sizes, weights.get("texture", 1.0)
    )


def _index_bands(index: str, bands: BandSet) -> tuple[int, int]:
    names = INDICES.get(index) or index.split(":")
    first, second = (bands.position(name) for name in names)
    if first is None or second is None:
        raise OptionError(
            f"`index` {index} needs the band {names[first is not None]}, but the bands in use are "
            f"{_listed(bands)}; give two of them as A:B, by name or number"
        )
    if first == second:
        raise OptionError(f"`index` {index} names one band twice; give two different bands")
    return first, second


def _listed(bands: BandSet) -> str:
    labels = [band.label for band in bands.used]
    return ", ".join(labels if len(labels) <= 14 else [*labels[:3], "...", labels[-1]])
