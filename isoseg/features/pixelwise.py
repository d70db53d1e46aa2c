"""The features that come from a pixel's own values: stretched bands, their components, and indices."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from isoseg.bands import BandSet
from isoseg.features.colour import lab_of
from isoseg.features.request import LAB_BANDS
from isoseg.features.steps import CURVES, LIMIT
from isoseg.jit import kernel, subroutine
from isoseg.lanes import (
    AVX512,
    aligned,
    copysign,
    if_less,
    ldexp,
    like,
    loader,
    multiply_add,
    nearest_exponent,
    sqrt,
    store,
)

if TYPE_CHECKING:
    from isoseg.features.recipe import Recipe

_WIDTH = 64 if AVX512 else 32
_load = loader(_WIDTH)
_LOG, _BOX_COX = CURVES.index("log"), CURVES.index("box-cox")
_LN2 = math.log(2)


class Pixelwise:
    """A recipe's pixel-by-pixel steps, set up for a scene's bands. Not for sharing between threads."""

    def __init__(self, recipe: Recipe, bands: BandSet) -> None:
        self.recipe, self.bands = recipe, bands
        self.limits = np.empty((len(bands), 5))
        stretched = LAB_BANDS if recipe.lab else bands
        for row, band, step in zip(self.limits, stretched.used, recipe.stretches, strict=True):
            centre, gain = step.before.centre, step.before.gain
            low = -LIMIT if step.low is None else (step.low - centre) * gain
            high = LIMIT if step.high is None else (step.high - centre) * gain
            row[:] = band.scale, band.offset - centre, gain, max(low, -LIMIT), min(high, LIMIT)
        curves = [(CURVES.index(s.curve), s.power, s.after.centre, s.after.gain) for s in recipe.stretches]
        self.curves = np.array(curves, np.float32)
        self.matrix = np.array(recipe.projection or (), np.float32).reshape(-1, len(bands))
        self.centres = np.array(recipe.taper.centres if recipe.taper else (), np.float32)
        self.knees = (
            (float(recipe.taper.joint_knee), float(recipe.taper.own_knee)) if recipe.taper else (0.0, 0.0)
        )
        run = 1024 if len(bands) <= 64 else 512  # Pixels at a time, to stay in the cache.
        self.block = aligned((len(bands) + len(self.matrix), run + 16), np.float32)

    def write(self, values: np.ndarray, valid: np.ndarray, start: int, out: np.ndarray) -> None:
        """Fill `out` (d, m) from pixels start..start+m of `values` (bands, n) and `valid` (n,)."""
        first_index = self.recipe.component_count
        steps = self.limits, self.curves, self.matrix, self.centres, self.knees
        if self.recipe.lab:
            colours = lab_of(values[:, start : start + out.shape[1]], self.bands, self.recipe.lab)
            _components(colours, valid[start:], 0, *steps, self.block, out[:first_index])
        else:
            _components(values, valid, start, *steps, self.block, out[:first_index])
        for index, row in zip(self.recipe.indices, out[first_index:], strict=True):
            a, b = self.bands.used[index.first], self.bands.used[index.second]
            numbers = a.scale, a.offset, b.scale, b.offset, index.scale.centre, index.scale.gain
            pair = values[index.first, start:], values[index.second, start:]
            _index(*pair, valid[start:], np.array(numbers, np.float64), row)


@kernel
def _components(
    values: np.ndarray,
    valid: np.ndarray,
    start: int,
    limits: np.ndarray,
    curves: np.ndarray,
    matrix: np.ndarray,
    centres: np.ndarray,
    knees: tuple[float, float],
    block: np.ndarray,
    out: np.ndarray,
) -> None:
    """Work through the pixels a run at a time, in `block`: a row for each band, then each component."""
    bands, (components, total) = len(values), out.shape
    stride = block.shape[1]
    run = stride - stride % _WIDTH
    is_plain = len(matrix) + len(centres) == 0  # Then the scaled bands are the features.
    for band in range(bands):
        is_plain &= not _is_bent(curves, band)
    for done in range(0, total, run):
        count = min(run, total - done)
        usable = valid[start + done :]
        for band in range(bands):
            source, row = values[band, start + done :], out[band, done:] if is_plain else block[band]
            scale, shift, gain = limits[band, 0], limits[band, 1], limits[band, 2]
            low, high = np.float32(limits[band, 3]), np.float32(limits[band, 4])
            for x in range(count):
                u = np.float32((source[x] * scale + shift) * gain)
                u = u if u > low else low  # Also catches NaN.
                u = u if u < high else high
                row[x] = u if usable[x] else np.float32(0)
        if is_plain:
            continue
        _bend(block, count, curves, matrix)
        if len(centres):
            _taper(block, count, centres, knees)
        for component in range(components):
            row, target = block[len(block) - components + component], out[component, done:]
            for x in range(count):
                target[x] = row[x]


@subroutine
def _is_bent(curves: np.ndarray, band: int) -> bool:
    return curves[band, 0] != 0 or curves[band, 2] != 0 or curves[band, 3] != 1


@subroutine
def _bend(block: np.ndarray, count: int, curves: np.ndarray, matrix: np.ndarray) -> None:
    """Apply the curves and the projection to the first `count` columns of `block`."""
    bands, stride = len(curves), block.shape[1]
    for band in range(bands):
        if not _is_bent(curves, band):
            continue
        curve, power, centre, gain = curves[band, 0], curves[band, 1], curves[band, 2], curves[band, 3]
        for at in range(band * stride, band * stride + count, _WIDTH):
            u = _load(block, at)
            if curve == _LOG:
                u = copysign(_log1p(abs(u)), u)
            elif curve == _BOX_COX:
                u = _power_curve(if_less(u, -0.9999, -0.9999, u), like(u, power))
            elif curve != 0:
                u = copysign(_power_curve(abs(u), if_less(u, 0, 2 - power, power)), u)
            store(block, at, _bounded((u - centre) * gain))
    for component in range(len(matrix)):
        for x in range(0, count, _WIDTH):
            total = _load(block, x) * matrix[component, 0]
            for band in range(1, bands):
                total = multiply_add(_load(block, band * stride + x), matrix[component, band], total)
            store(block, (bands + component) * stride + x, _bounded(total))


@subroutine
def _taper(block: np.ndarray, count: int, centres: np.ndarray, knees: tuple[float, float]) -> None:
    """Taper the components, which are the last rows of `block`."""
    (joint_knee, own_knee), stride = knees, block.shape[1]
    first = (len(block) - len(centres)) * stride
    for x in range(first, first + count, _WIDTH):
        square = like(_load(block, x), 0)
        for component in range(len(centres)):
            offset = _load(block, x + component * stride) - centres[component]
            square = multiply_add(offset, offset, square)
        length = multiply_add(sqrt(square), 1 / joint_knee, 1e-15)  # Never 0, which would give 0 / 0.
        shrink = _log1p(length) / (length * own_knee)
        for component in range(len(centres)):
            u = (_load(block, x + component * stride) - centres[component]) * shrink
            store(block, x + component * stride, copysign(_log1p(abs(u)), u) * own_knee)


@subroutine
def _bounded(value: Any) -> Any:
    return if_less(value, -LIMIT, -LIMIT, if_less(value, LIMIT, value, LIMIT))


@subroutine
def _log1p(u: Any) -> Any:
    """log(1 + u) to float32's precision. A maths library's may differ from one lane to the next."""
    exponent = nearest_exponent(u + 1)
    rest = if_less(abs(u), 0.25, u, ldexp(u + 1, 0 - exponent) - 1)
    s = rest / (rest + 2)
    square = s * s
    series = multiply_add(multiply_add(multiply_add(square, 2 / 7, 2 / 5), square, 2 / 3), square, 2)
    return multiply_add(exponent, _LN2, series * s)


@subroutine
def _power_curve(u: Any, power: Any) -> Any:
    """((1 + u)^power - 1) / power, which tends to log(1 + u) as the power tends to 0."""
    logarithm = _log1p(u)
    t = logarithm * power
    t = if_less(t, -20, -20, if_less(t, 20, t, 20))
    twos = (t * (1 / _LN2) + 1.5 * 2**23) - 1.5 * 2**23  # Rounds to a whole number.
    rest = multiply_add(twos, -_LN2, t)
    series = multiply_add(rest, 1 / 7, 1)  # Becomes (exp(rest) - 1) / rest.
    for order in range(6, 1, -1):
        series = multiply_add(series * rest, 1 / order, 1)
    grown = ldexp(multiply_add(series, rest, 1), twos)
    return if_less(abs(twos), 0.5, series * logarithm, (grown - 1) / power)


@kernel
def _index(
    first: np.ndarray, second: np.ndarray, valid: np.ndarray, numbers: np.ndarray, out: np.ndarray
) -> None:
    scale_a, offset_a, scale_b, offset_b, centre, gain = numbers
    for x in range(len(out)):
        a, b = first[x] * scale_a + offset_a, second[x] * scale_b + offset_b
        ratio = (a - b) / (a + b)
        defined = valid[x] & (abs(ratio) < math.inf)
        out[x] = (min(max(ratio, -1.0), 1.0) - centre) * gain if defined else -centre * gain
