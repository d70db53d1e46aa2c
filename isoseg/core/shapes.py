"""Starting points for the Mahalanobis metric, which has many more local optima than the Euclidean one."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from isoseg.core.labelling import Labeller
from isoseg.core.partition import Partition, Prototypes, settle, update
from isoseg.core.samples import Samples

TRIAL_STEPS = 15


def sphered(samples: Samples) -> Samples:
    """The samples, stretched to have the same variance in every direction."""
    whole = samples.whole(covariances=True)
    whitener = Labeller(whole.means, whole.covariances, "mahalanobis").whiteners[0]
    planes = np.einsum("gf,fn->gn", whitener, samples.planes - whole.means.T, order="C")
    return replace(samples, planes=planes.astype(samples.planes.dtype))


def best_shapes(samples: Samples, labellings: list[ndarray], tol: float) -> Partition:
    """Give shapes to the clusters of each (n,) labelling, and keep those that then fit best."""
    middle = samples.whole().means

    def shaped(labels: ndarray) -> Partition:
        blanks = Prototypes.shapeless(middle.repeat(int(labels.max()) + 1, axis=0), "mahalanobis")
        return settle(samples, update(samples, blanks, labels)[0], tol, steps=TRIAL_STEPS)

    return min(map(shaped, labellings), key=lambda partition: partition.error)
