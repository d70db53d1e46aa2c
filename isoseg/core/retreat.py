"""Keep a rare group's class to itself.

A border lies halfway between two centres, so a lone centre collects the sparse tail of every cluster
around it. Moving it away from those strays draws the borders in around its group.
"""

import numpy as np
from numpy import ndarray

from isoseg.core.partition import Prototypes
from isoseg.core.rarities import Ball
from isoseg.core.samples import Samples

STEPS = np.linspace(0, 0.8, 17)  # In gaps between the group and the next centre.
ROUNDS = 4
TOLERANCE = 0.005  # A centre moves no further for less than this share of its group.
EXTENT = 2.0  # A group's outskirts reach this many times as far as nine tenths of its core,
OUTSKIRTS = 0.3  # and at least this many gaps: its edge pixels are mixed with their neighbours.
MARGIN = 0.05  # Borders keep this many gaps clear of its members.


def set_apart(samples: Samples, prototypes: Prototypes, groups: list[Ball]) -> Prototypes:
    """Move the centre of each group that has one, so that it keeps the group and sheds the strays."""
    centres = prototypes.centres.copy()
    for group in groups if len(centres) > 1 else ():
        distances = np.linalg.norm(centres - group.centre, axis=1)
        own = int(distances.argmin())
        if distances[own] <= group.radius:
            centres[own] = _retreat(samples, group, centres[own], np.delete(centres, own, axis=0))
    return Prototypes(centres, None)


def _retreat(samples: Samples, group: Ball, centre: ndarray, others: ndarray) -> ndarray:
    middle, weights = group.centre, samples.weights
    gap = np.sqrt(np.square(others - middle).sum(axis=1).min())
    radii = np.sqrt(samples.assign(middle)[1])
    core = radii[group.holds(samples)]
    members = radii <= max(OUTSKIRTS * gap, EXTENT * np.quantile(core, 0.9))
    rivals = (np.sqrt(samples.assign(others)[1]) - MARGIN * gap * members).clip(0) ** 2
    steps = STEPS * gap
    enough = TOLERANCE * weights[members].sum()
    for _ in range(ROUNDS):
        excess = samples.assign(centre[None])[1] - rivals
        taken = np.flatnonzero(~members & (excess < 0))
        if weights[taken].sum() <= enough:
            break
        offsets = middle - samples.rows(taken)
        away = weights[taken] @ (offsets / np.linalg.norm(offsets, axis=1, keepdims=True))
        away /= np.linalg.norm(away) or 1
        along = away @ samples.planes - away @ centre
        near = np.flatnonzero(members | (excess < along.clip(0) ** 2))  # No step can take the others.
        inside = excess[near] + steps[:, None] * (steps[:, None] - 2 * along[near]) < 0
        errors = (inside != members[near]) @ weights[near]
        centre = centre + steps[np.argmax(errors <= errors.min() + enough)] * away
    return centre
