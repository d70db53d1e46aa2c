"""The sieve: small patches are absorbed by their surroundings.

It works in rounds, with a bar that rises fivefold each time and ends at `min_area`. In a round the
classes take turns, lowest first, and each patch under the bar takes the class with which it shares
the longest border. It thereby joins a patch that has cleared the bar or still has its turn to come,
so none is left over. Patches of one class never touch, so the order among them does not matter, and
news travels by at most one small patch a turn: that is what lets tiles equal the whole.

The kernels see a framed map as one long row. Their indices are unsigned, which spares Numba a test
for negative ones, and they count with comparisons where a branch would be mispredicted.
"""

import math

import numpy as np
from numpy import uint64

from isoseg.jit import kernel, subroutine
from isoseg.postprocess.codes import framed, through_codes
from isoseg.tiles import Window

Sides = tuple[bool, bool, bool, bool]
Steps = tuple[int, ...]

# A pixel's standing is the number of rounds that its patch is known to pass, plus one flag.
_ROUNDS = 127
_EXPOSED = 128  # Next to a pixel whose class depends on the scene beyond the array.
_BATCH = 128  # Seeds checked at a time, few enough to be still in the cache when they are flooded.


def sieve_halo(min_area: int) -> int:
    """A margin around a tile that is nearly always wide enough for `sieve_tile`."""
    return math.ceil(6 * math.sqrt(min_area)) if min_area > 1 else 0


def sieve_tile(
    labels: np.ndarray,
    core: Window,
    open_sides: Sides,
    min_area: int,
    connectivity: int = 8,
    nodata: float | None = None,
) -> np.ndarray | None:
    """What `sieve` of a whole scene gives in `core`, a window of `labels`, which is part of that scene.

    `open_sides` says whether the scene goes on beyond the top, left, bottom and right of `labels`.
    Returns None if the pixels there could change the core: call again with a wider margin.
    """
    certain = True

    def clean(codes: np.ndarray) -> np.ndarray:
        nonlocal certain
        sieved = _sieved(codes, open_sides, min_area, connectivity)
        certain = np.count_nonzero(sieved[core.slices]) == np.count_nonzero(codes[core.slices])
        return sieved

    result = through_codes(clean, labels, nodata, None)
    return result[core.slices].copy() if certain else None


def _sieved(codes: np.ndarray, open_sides: Sides, min_area: int, connectivity: int) -> np.ndarray:
    """Sieve `codes` (h, w). Pixels whose class depends on what lies beyond an open side become 0."""
    if min_area <= 1:
        return codes
    frame = framed(codes, 1)
    flat, stride = frame.ravel(), frame.shape[1]
    steps = (-stride, -1, 1, stride, -stride - 1, 1 - stride, stride - 1, stride + 1)[:connectivity]
    classes = int(flat.max()) + 1
    seeds, seed_codes = _seeds(flat, steps, classes)

    standing = np.zeros(frame.shape, np.uint8)
    for rim, is_open in zip(
        (standing[1], standing[:, 1], standing[-2], standing[:, -2]), open_sides, strict=True
    ):
        rim |= _EXPOSED if is_open else 0
    passed = _rounds_passed(min_area)
    patch, due = np.empty(min_area + 8, seeds.dtype), np.empty(_BATCH, seeds.dtype)
    votes = np.zeros(classes, np.int64)
    _absorb(flat, standing.ravel(), steps, seeds, seed_codes, passed, patch, due, votes)
    return frame[1:-1, 1:-1]


def _rounds_passed(min_area: int) -> np.ndarray:
    """How many rounds a patch passes, for each area from 0 to `min_area`."""
    passed = np.zeros(min_area + 1, np.uint8)
    passed[-1] = 1
    while (min_area := min_area // 5) >= 4:
        passed[min_area:] += 1
    return passed


def _seeds(flat: np.ndarray, steps: Steps, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The places and codes of the pixels that might be the first of their patch, sorted by class."""
    up = steps[0]
    inside = slice(1 - up, flat.size - 1 + up)

    def differs(step: int) -> np.ndarray:
        return flat[inside] != flat[inside.start + step : inside.stop + step]

    first = np.zeros(flat.size, bool)
    # A like pixel on the right that touches a like one in the row above rules it out, too.
    first[inside] = (flat[inside] != 0) & (differs(1) | differs(up + len(steps) // 4))
    for step in steps:
        if step < 0:
            first[inside] &= differs(step)
    found, seeds = np.empty((2, np.count_nonzero(first) + 1), np.uint32 if flat.size < 2**32 else uint64)
    places = np.zeros(classes + 1, seeds.dtype)
    _sort_by_class(flat, first, found, places, seeds)
    return seeds[:-1], np.arange(classes, dtype=flat.dtype).repeat(np.diff(places[:-1], prepend=0))


@kernel
def _sort_by_class(
    codes: np.ndarray, chosen: np.ndarray, found: np.ndarray, places: np.ndarray, seeds: np.ndarray
) -> None:
    count = uint64(0)
    for pixel in range(len(codes)):
        found[count] = pixel
        count += uint64(chosen[pixel])
    for index in range(count):
        places[codes[found[index]] + 1] += 1
    for code in range(1, len(places)):
        places[code] += places[code - 1]
    for index in range(count):
        code = codes[found[index]]
        seeds[places[code]] = found[index]
        places[code] += 1


@kernel
def _absorb(
    codes: np.ndarray,
    standing: np.ndarray,
    steps: Steps,
    seeds: np.ndarray,
    classes: np.ndarray,
    passed: np.ndarray,
    patch: np.ndarray,
    due: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Play every round. A seed is dropped once its patch is safe or has joined another."""
    rounds, alive = passed[-1], len(seeds)
    for turn in range(1, rounds + 1):
        kept = uint64(0)
        for batch in range(0, alive, _BATCH):
            waiting = uint64(0)
            for index in range(uint64(batch), uint64(min(batch + _BATCH, alive))):
                seed, code = seeds[index], classes[index]
                seeds[kept], classes[kept], due[waiting] = seed, code, kept
                level, unchanged = standing[seed] & _ROUNDS, codes[seed] == code
                waiting += uint64(unchanged & (level < turn))
                kept += uint64(unchanged & (level < rounds))
            for index in range(waiting):
                seed, code = seeds[due[index]], classes[due[index]]
                if (standing[seed] & _ROUNDS >= turn) | (codes[seed] != code):
                    continue  # An earlier seed of this batch lay in the same patch.
                area, level, exposed = _lift(codes, standing, steps, seed, turn, passed, patch)
                if level >= turn:
                    _put(codes, standing, patch, code, level)
                elif exposed:
                    _expose_neighbours(standing, steps, patch, area)
                else:
                    heir = _commonest(codes, steps[:4], patch, area, votes)
                    if heir == 0:  # Only a corner touches anything, or nothing does.
                        heir = _commonest(codes, steps[-4:], patch, area, votes)
                    _put(codes, standing, patch, heir or code, 0 if heir else rounds)
        alive = np.int64(kept)  # type: ignore[assignment]


@subroutine
def _lift(
    codes: np.ndarray,
    standing: np.ndarray,
    steps: Steps,
    seed: int,
    turn: int,
    passed: np.ndarray,
    patch: np.ndarray,
) -> tuple[uint64, int, int]:
    """Move the seed's patch from `codes` to the list `patch`, stopping once it is sure to pass this round.

    Returns the area moved, the rounds that the patch passes, and whether it is exposed.
    """
    code, min_area = codes[seed], uint64(len(passed) - 1)
    patch[0], codes[seed] = seed, 0
    area, done, level, flags = uint64(1), uint64(0), 0, 0
    while (done < area) & (area < min_area) & (level < turn):
        pixel = patch[done]
        done += uint64(1)
        level = standing[pixel] & _ROUNDS
        flags |= standing[pixel]
        for step in steps:
            other = codes[uint64(pixel + step)]
            patch[area] = pixel + step
            area += uint64(other == code)
            codes[uint64(pixel + step)] = other * (other != code)
    patch[area] = 0
    return area, max(level, passed[min(area, min_area)]), flags & _EXPOSED


@subroutine
def _put(codes: np.ndarray, standing: np.ndarray, patch: np.ndarray, code: int, level: int) -> None:
    for pixel in patch:
        if pixel == 0:  # An end mark, unlike a count, keeps the compiler from unrolling this short loop.
            break
        codes[pixel] = code
        standing[pixel] = standing[pixel] & _EXPOSED | level


@subroutine
def _expose_neighbours(standing: np.ndarray, steps: Steps, patch: np.ndarray, area: uint64) -> None:
    for index in range(area):
        for step in steps:
            standing[patch[index] + step] |= _EXPOSED


@subroutine
def _commonest(codes: np.ndarray, steps: Steps, patch: np.ndarray, area: uint64, votes: np.ndarray) -> int:
    """The lowest of the commonest codes a step away from a lifted patch, or 0 if there is none."""
    for index in range(area):
        for step in steps:
            votes[codes[uint64(patch[index] + step)]] += 1 << 32
    votes[0] = best = 0
    for index in range(area):
        for step in steps:
            code = codes[uint64(patch[index] + step)]
            best = max(best, votes[code] - code)  # The low 32 bits break ties.
            votes[code] = 0
    return codes.dtype.type(-best)
