"""What a run of ISODATA gives back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from isoseg.core.history import Iteration


@dataclass(frozen=True, eq=False)
class Clustering:
    centres: np.ndarray  # (k, d) float64
    sizes: np.ndarray  # (k,) the summed weights, or the number of rows, at the last update
    covariances: np.ndarray | None  # (k, d, d) under the Mahalanobis metric
    inertia: float  # The weighted sum of squared distances, in the metric of the fit.
    converged: bool
    stop_reason: str
    thresholds: dict[str, Any]  # As resolved; plain values, ready for JSON.
    history: tuple[Iteration, ...]

    @property
    def n_iter(self) -> int:
        return len(self.history)
