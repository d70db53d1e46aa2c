"""Starting centres. Each method gives fewer than asked if the samples have too few distinct rows."""

import numpy as np
from numpy import ndarray

from isoseg.core.cuts import best_cuts
from isoseg.core.samples import Samples
from isoseg.options.clustering import IsodataOptions


def starting_centres(
    samples: Samples, params: IsodataOptions, count: int, rng: np.random.Generator
) -> ndarray:
    """The (k, d) centres that `params` ask for; `count` of them, unless they say otherwise."""
    if not isinstance(params.init, str):
        return np.array(params.init)
    count = min(params.initial_clusters or count, len(samples))
    if params.init == "pca":
        return along_components(samples, count)
    return (random_rows if params.init == "random" else plus_plus)(samples, count, rng)


def plus_plus(samples: Samples, count: int, rng: np.random.Generator) -> ndarray:
    """k-means++: draw each centre with odds in proportion to its squared distance from the others."""
    chosen: list[int] = []
    odds = samples.weights
    for draw in rng.random(count).tolist():
        ladder = odds.cumsum()
        if not ladder[-1] > 0:
            break
        chosen.append(int(ladder.searchsorted((1 - draw) * ladder[-1])))
        if len(chosen) < count:
            costs = samples.assign(samples.planes.T[chosen[-1], None])[1] * samples.weights
            odds = costs if len(chosen) == 1 else np.minimum(odds, costs)
    return samples.rows(np.array(chosen))


def random_rows(samples: Samples, count: int, rng: np.random.Generator) -> ndarray:
    """Distinct samples, drawn with odds in proportion to their weights."""
    rows = samples.rows(np.argsort(rng.exponential(size=len(samples)) / samples.weights))
    _, firsts = np.unique(rows, axis=0, return_index=True)
    return rows[np.sort(firsts)[:count]]


def along_components(
    samples: Samples, count: int, centres: ndarray | None = None, min_rows: int = 1
) -> ndarray:
    """Cut the samples, then the pieces, across their principal axes. Nothing is left to chance."""
    centres = samples.whole().means if centres is None else centres
    while len(centres) < count:
        labels, _ = samples.assign(centres)
        moments = samples.moments(labels, centres)
        gains, halves, _ = best_cuts(samples, labels, moments, min_rows, strays=True)
        order = np.argsort(-gains, kind="stable")[: count - len(centres)]
        # A piece waits its turn while the halves of another promise more.
        chosen = order[gains[order] > gains.max() / 4]
        if not chosen.size:
            break
        centres = np.concatenate([np.delete(moments.means, chosen, axis=0), *halves[chosen]])
    return centres
