"""Groups with clear gaps between them: cut the samples into many pieces, and join those that touch."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from isoseg.core.cuts import BINS, best_cuts
from isoseg.core.samples import Moments, Samples
from isoseg.core.seeding import along_components

PIECES = 45
# Gap / (sum of the two deviations along it): 1.3 for the halves of a Gaussian, 1.7 for those of a slab.
SEPARATION = 3.0
SMALLEST_PIECE = 8
DOUBT = 4.0
MAX_SKEW = 0.3
DWARFING = 14


def separated_groups(samples: Samples, most: int, start: ndarray | None = None) -> tuple[ndarray, Moments]:
    """Each sample's group, and the groups' moments. The search gives up beyond `most` groups."""
    min_rows = min(SMALLEST_PIECE, len(samples) // 6 + 1)
    count, centres = PIECES, start
    while True:
        centres = along_components(samples, count, centres, min_rows)
        labels, _ = samples.assign(centres)
        numbers = join(*_shapes(samples, labels, centres))
        _, firsts = np.unique(numbers, return_index=True)
        if len(firsts) <= count / 2.5 or len(firsts) > most or len(centres) < count:
            labels = numbers.astype(labels.dtype)[labels]
            return labels, samples.moments(labels, centres[firsts])
        count *= 2  # Some pieces may still hold two groups.


def is_continuum(samples: Samples, labels: ndarray, groups: Moments, price: float) -> bool:
    """Whether some group is a spread of kinds, not one kind with noise.

    Such a group is lopsided and worth splitting at `price`, or dwarfs the gaps between several others.
    """
    gains, _, histograms = best_cuts(samples, labels, groups)
    if len(gains) > 2 and gains.max() > DWARFING * price:
        return True
    places = np.arange(BINS) + 0.5 - BINS / 2
    second, third = ((histograms[..., 1] * places**power).sum(axis=1) / groups.sizes for power in (2, 3))
    by_chance = 3 * np.sqrt(6 / groups.counts)
    return bool(((gains > price) & (abs(third) / second**1.5 > MAX_SKEW + by_chance)).any())


def _shapes(samples: Samples, labels: ndarray, centres: ndarray) -> tuple[Moments, ndarray]:
    """The pieces' moments, with covariances, and the (d, d) covariance that rounding hides."""
    k, d = centres.shape
    if d <= k:
        return samples.moments(labels, centres, covariances=True), np.diag(rounding_variances(samples))
    # Only directions between centres matter, and those span fewer dimensions than the features do.
    basis, _ = np.linalg.qr((centres - centres[0]).T)
    planes = (basis.T @ (samples.planes - centres[0][:, None])).astype(samples.planes.dtype)
    pieces, floor = _shapes(replace(samples, planes=planes), labels, (centres - centres[0]) @ basis)
    return pieces._replace(variances=samples.moments(labels, centres).variances), floor


def rounding_variances(samples: Samples) -> ndarray:
    """Without this, each level of a whole-numbered feature would be a group. A few levels are left to be."""
    steps = np.diff(np.sort(samples.planes[:, :: len(samples) // 2_000 + 1], axis=1), axis=1)
    smallest = np.where(steps > 0, steps, np.inf).min(axis=1, initial=np.inf)
    return np.where((steps > 0).sum(axis=1) >= 6, smallest, 0).astype(np.float64) ** 2 / 12


def join(pieces: Moments, floor: ndarray, count: int | None = None, shaped: bool = False) -> ndarray:
    """Number the pieces by group, (k,). The least separated pair joins first, until the rest are well
    separated or, if it is given, `count` are left. `floor` (d, d) is added to every covariance.

    Separation is measured along the line between two centres or, if `shaped`, along Fisher's direction.
    """
    counts, sizes, means = pieces.counts.copy(), pieces.sizes.copy(), pieces.means.copy()
    covariances, alive, k = pieces.covariances + floor, counts > 0, len(counts)
    spreads = pieces.variances.sum(axis=1)
    owners = np.where(alive, np.arange(k), counts.argmax())

    def separations(a: int) -> ndarray:
        lines = means - means[a]
        axes = np.linalg.solve(covariances + covariances[a], lines[:, :, None])[:, :, 0] if shaped else lines
        own = ((axes @ covariances[a]) * axes).sum(axis=1) * (1 + DOUBT / counts[a])
        theirs = ((covariances @ axes[:, :, None])[:, :, 0] * axes).sum(axis=1) * (1 + DOUBT / counts)
        ratios = np.clip((lines * axes).sum(axis=1) / (np.sqrt(abs(own)) + np.sqrt(abs(theirs))), 0, 1e300)
        if not shaped:  # In many dimensions, chance alone puts a wide gap between the means of few rows.
            by_chance = spreads / counts + spreads[a] / counts[a]
            ratios *= np.sqrt(np.fmax(1 - by_chance / (lines * lines).sum(axis=1), 0))
        ratios[~alive] = ratios[a] = np.inf
        return ratios

    with np.errstate(divide="ignore", invalid="ignore"):
        table = np.array([separations(a) if alive[a] else np.full(k, np.inf) for a in range(k)])
        for _ in range(alive.sum() - (count or 1)):
            a, b = divmod(int(table.argmin()), k)
            if count is None and table[a, b] >= SEPARATION:
                break
            share, line = sizes[b] / (sizes[a] + sizes[b]), means[b] - means[a]
            covariances[a] += share * (covariances[b] - covariances[a] + (1 - share) * np.outer(line, line))
            spreads[a] += share * (spreads[b] - spreads[a] + (1 - share) * (line @ line))
            means[a] += share * line
            sizes[a] += sizes[b]
            counts[a] += counts[b]
            owners[owners == b], alive[b] = a, False
            table[b] = table[:, b] = np.inf
            table[a] = table[:, a] = separations(a)
    return np.unique(owners, return_inverse=True)[1]
