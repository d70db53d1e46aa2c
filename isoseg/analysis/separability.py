"""How well classes stand apart."""

from collections.abc import Sequence

import numpy as np

from isoseg.analysis.class_sample import ClassSample, standardised
from isoseg.analysis.embedding import Components
from isoseg.executor import Executor

SILHOUETTE_ROWS = 3000
MOST_DIMENSIONS = 10
"""In more, a class's covariance needs more rows than a sample has, and every class looks distinct."""

_BLOCK = 128
_RIDGE = 1e-6


def jeffries_matusita(sample: ClassSample) -> np.ndarray:
    """(classes, classes): 2 (1 - exp(-Bhattacharyya distance)) between Gaussians; 0 alike, 2 distinct."""
    scores = standardised(sample.values)
    components = Components.of(scores[:: 1 + scores.size // 2**19])
    count = min(scores.shape[1], MOST_DIMENSIONS)
    groups = [components.project(scores[rows], count) for rows in sample.members()]
    means = np.array([group.mean(axis=0) for group in groups])
    covariances = np.array([np.atleast_2d(np.cov(group.T, bias=True)) for group in groups])
    covariances += _RIDGE * np.eye(count)
    volumes = np.linalg.slogdet(covariances)[1]
    distances = np.zeros((len(groups), len(groups)))
    for last in range(1, len(groups)):
        pooled, gaps = (covariances[:last] + covariances[last]) / 2, means[:last] - means[last]
        apart = (gaps * np.linalg.solve(pooled, gaps[..., None])[..., 0]).sum(axis=1) / 8
        unlike = (np.linalg.slogdet(pooled)[1] - (volumes[:last] + volumes[last]) / 2) / 2
        distances[last, :last] = (apart + unlike).clip(0)
    return 2 * (1 - np.exp(-(distances + distances.T)))


def silhouettes(rows: np.ndarray, labellings: Sequence[np.ndarray], executor: Executor) -> np.ndarray:
    """(labellings, n): the silhouette of each of `rows` (n, d); NaN where there is only one class.

    The labellings share one pass over the distances, which is nearly all of the work.
    """
    rows = rows - rows.mean(axis=0, dtype=np.float64)
    norms = np.square(rows).sum(axis=1)
    codings = [np.unique(labels, return_inverse=True)[1] for labels in labellings]
    scores = np.empty((len(codings), len(rows)))

    def score_block(start: int) -> None:
        block = slice(start, start + _BLOCK)
        distances = rows[block] @ (-2 * rows.T)
        distances += norms
        distances += norms[block, None]
        np.sqrt(np.abs(distances, out=distances), out=distances)
        for index, codes in enumerate(codings):
            counts = np.bincount(codes)
            sums = distances @ np.eye(len(counts)).take(codes, axis=0)
            scores[index, block] = _silhouettes_of(sums, codes[block], counts)

    executor.share(score_block, range(0, len(rows), _BLOCK))
    return scores


def _silhouettes_of(sums: np.ndarray, codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """From the (n, classes) sums of some rows' distances to each class."""
    if len(counts) == 1:
        return np.full(len(codes), np.nan)
    own = np.arange(len(codes)), codes
    with np.errstate(invalid="ignore", divide="ignore"):
        within = sums[own] / (counts[codes] - 1)
        sums[own] = np.inf
        between = (sums / counts).min(axis=1)
        return np.nan_to_num((between - within) / np.maximum(between, within))


def class_silhouettes(sample: ClassSample) -> np.ndarray:
    """(classes,): each one's mean. Weighted by their shares, they give the silhouette of the whole."""
    picked = sample.pick(max(SILHOUETTE_ROWS // len(sample.legend), 2))
    codes = sample.codes[picked]
    (scores,) = silhouettes(sample.features[picked], [codes], Executor(1))
    return np.bincount(codes, scores) / np.bincount(codes)


def davies_bouldin(rows: np.ndarray, labels: np.ndarray) -> float:
    """The mean, over classes, of the worst ratio of two spreads to the gap between; NaN for one class."""
    groups = [rows[labels == label].astype(np.float64) for label in np.unique(labels)]
    if len(groups) == 1:
        return np.nan
    centres = np.array([group.mean(axis=0) for group in groups])
    spreads = np.array([np.linalg.norm(group - group.mean(axis=0), axis=1).mean() for group in groups])
    gaps = np.array([np.linalg.norm(centres - centre, axis=1) for centre in centres])
    return float(((spreads + spreads[:, None]) / np.where(gaps > 0, gaps, np.inf)).max(axis=1).mean())
