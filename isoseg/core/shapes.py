"""Starting points for the Mahalanobis metric, which has many more local optima than the Euclidean one."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from isoseg.core.groups import SMALLEST_PIECE, join, rounding_variances
from isoseg.core.labelling import Labeller, ridge
from isoseg.core.partition import Partition, Prototypes, settle, update
from isoseg.core.samples import Samples
from isoseg.core.seeding import along_components

TRIAL_STEPS = 15
SPARE_PIECES = 70
BORROWED = 0.25


def sphered(samples: Samples) -> Samples:
    """The samples, stretched to have the same variance in every direction."""
    whole = samples.whole(covariances=True)
    whitener = Labeller(whole.means, whole.covariances, "mahalanobis").whiteners[0]
    planes = np.einsum("gf,fn->gn", whitener, samples.planes - whole.means.T, order="C")
    return replace(samples, planes=planes.astype(samples.planes.dtype))


def shaped_groups(samples: Samples, count: int) -> tuple[ndarray, ndarray]:
    """Two (n,) labellings from joining small pieces by shape: into `count` groups, and into separate ones."""
    d = len(samples.planes)
    centres = along_components(samples, count + SPARE_PIECES, min_rows=max(2 * d, SMALLEST_PIECE))
    labels, _ = samples.assign(centres)
    pieces = samples.moments(labels, centres, covariances=True)
    # Small pieces look flatter than they are, so each borrows some width from a typical one.
    borrowed = BORROWED * abs(np.median(np.linalg.eigvalsh(pieces.covariances)[:, 0]))
    floor = ridge(pieces.covariances, centres) + np.diag(borrowed + rounding_variances(samples))
    joined, separate = (
        join(pieces, floor, until, shaped=True).astype(labels.dtype) for until in (count, None)
    )
    return joined[labels], separate[labels]


def best_shapes(samples: Samples, labellings: list[ndarray], tol: float) -> Partition:
    """Give shapes to the clusters of each (n,) labelling, and keep those that then fit best."""
    middle = samples.whole().means

    def shaped(labels: ndarray) -> Partition:
        blanks = Prototypes.shapeless(middle.repeat(int(labels.max()) + 1, axis=0), "mahalanobis")
        return settle(samples, update(samples, blanks, labels), tol, steps=TRIAL_STEPS)

    return min(
        map(shaped, labellings), key=lambda partition: (-np.count_nonzero(partition.counts), partition.error)
    )
