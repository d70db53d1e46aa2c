"""Fit a recipe to a sample of a scene, one step after another."""

import math
from dataclasses import replace

import numpy as np

from isoseg.bands import Band, BandSet
from isoseg.errors import DataError
from isoseg.features import energy
from isoseg.features.colour import lab_of
from isoseg.features.patch import Patch
from isoseg.features.recipe import Recipe
from isoseg.features.request import LAB_BANDS, Request, check_request, halo_for
from isoseg.features.sample import Sample
from isoseg.features.statistics import Distribution, likeliest_power, principal_axes, thinned, whitening
from isoseg.features.steps import (
    CURVES,
    LIMIT,
    Denoise,
    Energy,
    Index,
    Lab,
    Scale,
    Stretch,
    Taper,
    Term,
    Texture,
)
from isoseg.options.features import CUBE_BANDS, CUBE_COMPONENTS, FeatureOptions

LOG_UNIT = 1.4  # The log's slope halves this many times a band's range above its dark end.
OWN_KNEE = 2 / 3  # Of the taper's joint knee, which has by then shrunk the spread by about as much.
DENOISE_RADIUS = 2.6  # In mean distances between adjacent pixels,
DENOISE_RADIUS_CAP = 1.5  # and at most this many standard deviations of the whole scene.
FLAT_COLOURS = 8  # With so few distinct pixels there is no noise, and smoothing would only invent blends.
RGB = ("red", "green", "blue")
LAB_WEIGHTS = (1, 2, 2)  # Shading varies an object's lightness more than its colour.


def fit_recipe(options: FeatureOptions, bands: BandSet, sample: list[tuple[Patch, np.ndarray]]) -> Recipe:
    """Fit resolved `options` to patches, each with a mask (rows - 2 halo, cols - 2 halo) of valid pixels."""
    request = check_request(options, bands)
    pixels = Sample(sample, bands, halo_for(options), options.fill_gaps)
    # Plain scaling is exact for the whole sample. The other steps are as good from a part of it.
    plain = options.transform == "none" and not (options.pca or options.whiten or options.taper)
    values = pixels.pixels(None if plain else 32_768 if len(bands) <= CUBE_BANDS else 8_192)
    spreads = [Distribution.of(_physical(row, band)) for row, band in zip(values, bands.used, strict=True)]
    _tame(values, spreads, bands)

    recipe = (_in_lab if request.lab else _stretched)(options, request, bands, spreads, values)
    if options.pca or options.whiten:
        recipe = _projected(recipe, options, recipe.of_pixels(values, bands))
    if options.taper:
        recipe = _tapered(recipe, options.taper, recipe.of_pixels(values, bands))
    if request.indices:
        recipe = _with_indices(recipe, options, request, bands, values)
    if options.denoise:
        recipe = _denoised(recipe, options.denoise, pixels)
    if request.texture_sizes:
        recipe = _with_textures(recipe, options, request, pixels, spreads)
    if options.energy:
        recipe = _with_energy(recipe, options.energy, pixels)
    if options.position:
        # A row and a column of a square scene have a variance of 1/12 each.
        gain = options.position * (_total_spread(_each(pixels.features(recipe))) or 1) * math.sqrt(6)
        recipe = replace(recipe, names=(*recipe.names, "row", "column"), position=_in_range(gain))
    return recipe


def _physical(stored: np.ndarray, band: Band) -> np.ndarray:
    values = np.multiply(stored, band.scale, dtype=np.float64)
    values += band.offset
    return values


def _tame(values: np.ndarray, spreads: list[Distribution], bands: BandSet) -> None:
    """Give wild values their band's median, so that they sway none of the later steps."""
    for row, spread, band in zip(values, spreads, bands.used, strict=True):
        if len(spread.values) < len(row):
            physical, (low, high) = _physical(row, band), spread.fences
            row[(physical < low) | (physical > high)] = np.sort(row)[len(row) // 2]


def _each(features: np.ndarray) -> list[Distribution]:
    return [Distribution.of(row.astype(np.float64)) for row in features]


def _total_spread(distributions: list[Distribution]) -> float:
    return math.hypot(*(distribution.moments()[1] for distribution in distributions))


def _stretched(
    options: FeatureOptions, request: Request, bands: BandSet, spreads: list[Distribution], values: np.ndarray
) -> Recipe:
    stretches = [
        _stretch(options, spread, weight, band)
        for spread, band, weight in zip(spreads, bands.used, request.band_weights, strict=True)
    ]
    recipe = Recipe(tuple(band.label for band in bands.used), tuple(stretches), options.fill_gaps)
    if options.transform not in CURVES[1:]:
        return recipe
    curved = zip(stretches, _each(recipe.of_pixels(values, bands)), request.band_weights, strict=True)
    scaled = (replace(step, after=spread.scale(options.scaling, weight)) for step, spread, weight in curved)
    return replace(recipe, stretches=tuple(scaled))


def _in_lab(
    options: FeatureOptions, request: Request, bands: BandSet, spreads: list[Distribution], values: np.ndarray
) -> Recipe:
    """White is the brightest value, whatever the type. One scale serves all three, to keep the geometry."""
    black = min(0.0, *(float(spread.values.min()) for spread in spreads))
    white = max(float(spread.values.max()) for spread in spreads)
    named = [band.common_name for band in bands.used]
    rgb = tuple(map(named.index, RGB)) if set(named) == set(RGB) else (0, 1, 2)
    lab = Lab(black, white if white > black else black / 2 + 1, rgb)

    channels = _each(lab_of(values, bands, lab))
    weights = np.multiply(LAB_WEIGHTS, request.band_weights).tolist()
    unit = 1.0 if options.scaling == "none" else _total_spread(channels) or 1.0
    stretches = (
        replace(_stretch(options, channel, 1, band), before=Scale(channel.percentile(50), weight / unit))
        for channel, weight, band in zip(channels, weights, LAB_BANDS.used, strict=True)
    )
    return Recipe(tuple(band.label for band in LAB_BANDS.used), tuple(stretches), options.fill_gaps, lab)


def _stretch(options: FeatureOptions, spread: Distribution, weight: float, band: Band) -> Stretch:
    """One band's stretch, but for the scale that follows a curve."""
    low = high = None
    if options.clip:
        low, high = spread.percentile(options.clip), spread.percentile(100 - options.clip)
        spread = Distribution.of(spread.values.clip(low, high))
    curve = options.transform or "none"
    if curve not in CURVES[1:] or spread.constant:
        return Stretch(spread.scale(options.scaling, weight), low=low, high=high)
    if curve == "log":
        dark = spread.percentile(0.1)
        extent = spread.percentile(99) - dark or spread.percentile(100) - spread.percentile(0)
        return Stretch(Scale(dark, 1 / (LOG_UNIT * extent)), curve=curve, low=low, high=high)
    if curve == "yeo-johnson":
        before = spread.scale("z-score")
    elif spread.values.min() > 0:
        before = Scale(spread.percentile(50), 1 / spread.percentile(50))
    else:
        raise DataError(
            f"`transform` box-cox needs values above 0, but {band.label} has others; use yeo-johnson"
        )
    power = likeliest_power((thinned(spread.ranked, 4096) - before.centre) * before.gain, curve)
    return Stretch(before, curve=curve, power=power, low=low, high=high)


def _projected(recipe: Recipe, options: FeatureOptions, stretched: np.ndarray) -> Recipe:
    live = np.flatnonzero(np.ptp(stretched, axis=1))
    cube = len(live) > CUBE_BANDS
    if not len(live) or (options.pca == "auto" and not cube and not options.whiten):
        return recipe
    variances, axes = principal_axes(stretched[live].astype(np.float64))

    count = len(variances)
    if isinstance(options.pca, float):
        count = int(np.searchsorted(np.cumsum(variances), options.pca * variances.sum())) + 1
    elif options.pca == "auto":
        count = CUBE_COMPONENTS if cube else count
    elif options.pca:
        count = int(options.pca)
    matrix = np.zeros((len(axes[:count]), len(stretched)), np.float32)
    matrix[:, live] = axes[:count] * variances[:count, None] ** (-(options.whiten or 0) / 2)
    names = tuple(f"component {number + 1}" for number in range(len(matrix)))
    return replace(recipe, names=names, projection=tuple(map(tuple, matrix.tolist())))


def _tapered(recipe: Recipe, deviations: float, components: np.ndarray) -> Recipe:
    spreads = _each(components)
    knee = deviations * _total_spread(spreads)
    centres = tuple(spread.percentile(50) for spread in spreads)
    return replace(recipe, taper=Taper(centres, _in_range(knee), _in_range(OWN_KNEE * knee)))


def _in_range(length: float) -> float:
    return min(max(length, 1 / LIMIT), LIMIT)


def _with_indices(
    recipe: Recipe, options: FeatureOptions, request: Request, bands: BandSet, values: np.ndarray
) -> Recipe:
    wanted = request.indices.values()
    names = (*recipe.names, *request.indices)
    recipe = replace(recipe, names=names, indices=tuple(Index(first, second) for first, second, _ in wanted))
    spreads = _each(recipe.of_pixels(values, bands)[recipe.component_count :])
    indices = (
        Index(first, second, spread.scale(options.scaling, weight))
        for (first, second, weight), spread in zip(wanted, spreads, strict=True)
    )
    return replace(recipe, indices=tuple(indices))


def _denoised(recipe: Recipe, size: int, pixels: Sample) -> Recipe:
    strides: list[int] = []
    while rest := size // 2 - sum(strides):
        strides.append(min(2 * len(strides) + 1, rest))
    radius = 0.0
    own, adjacent = (recipe.of_pixels(values, pixels.bands) for values in pixels.neighbours(8_192))
    if own.size and not _is_flat(own):
        distances = Distribution.of(np.linalg.norm(own.astype(np.float64) - adjacent, axis=0))
        radius = min(DENOISE_RADIUS * distances.moments()[0], DENOISE_RADIUS_CAP * _total_spread(_each(own)))
    return replace(recipe, denoise=Denoise(tuple(strides), _in_range(radius)))


def _is_flat(features: np.ndarray) -> bool:
    return all(len(np.unique(row)) <= FLAT_COLOURS for row in features)


def _with_textures(
    recipe: Recipe, options: FeatureOptions, request: Request, pixels: Sample, spreads: list[Distribution]
) -> Recipe:
    terms = [
        Term(band, *spread.fences, Scale(spread.percentile(50), spread.scale(options.scaling).gain))
        for band, spread in enumerate(spreads)
    ]
    live = [term for term in terms if term.scale.gain] or terms
    mean = tuple(replace(term, scale=Scale(term.scale.centre, term.scale.gain / len(live))) for term in live)
    sources = [("texture", mean)]
    if options.texture_per_band:
        sources = [(f"{pixels.bands.used[term.band].label} texture", (term,)) for term in terms]

    sizes, textures = request.texture_sizes, []
    for _, source in sources:
        deviations = _each(pixels.deviations(source, sizes))
        scales = tuple(spread.scale(options.scaling, request.texture_weight) for spread in deviations)
        textures.append(Texture(source, sizes, scales))
    names = (*recipe.names, *(f"{name} {size}" for name, _ in sources for size in sizes))
    return replace(recipe, names=names, textures=tuple(textures))


def _with_energy(recipe: Recipe, size: int, pixels: Sample) -> Recipe:
    """Weigh the pooled measures by how steady they are within a texture.

    What changes when the window shrinks is mostly noise. Whitening that leaves long only the directions
    in which one texture differs from another.
    """
    lows, highs = zip(*(spread.fences for spread in _each(pixels.features(recipe))), strict=True)
    mixed = 1 if recipe.lab or recipe.projection else recipe.component_count
    step = Energy(size, lows, highs, tuple(float(at < mixed) for at in range(len(lows))))
    pooled = thinned(pixels.pooled(recipe, step, (size, (2 * size // 3 - 1) | 1)), 32_768).astype(np.float64)
    wide, narrow = pooled[:, 0], pooled[:, 1]
    centres, matrix = wide.mean(axis=1).astype(np.float32), whitening(narrow - wide).astype(np.float32)
    step = replace(step, centres=tuple(centres.tolist()), matrix=tuple(map(tuple, matrix.tolist())))
    return replace(recipe, names=(*recipe.names, *energy.NAMES), energy=step)
