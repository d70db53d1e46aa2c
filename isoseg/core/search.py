"""A guarded run on data of any size: search on a small weighted sample, then polish on the rest."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from isoseg.core.groups import is_continuum, separated_groups
from isoseg.core.guarded import Goal, Guarded
from isoseg.core.loop import Run, iterate
from isoseg.core.partition import Partition, Prototypes, measured, settle, update
from isoseg.core.rarities import emphasised, find_rare_groups
from isoseg.core.retreat import set_apart
from isoseg.core.samples import Samples
from isoseg.core.seeding import plus_plus, starting_centres
from isoseg.core.shapes import best_shapes, shaped_groups, sphered
from isoseg.core.thinning import odds_of, pilot_of, stage_sizes, thinned
from isoseg.options.clustering import IsodataOptions

MAX_ITER = 300
UNLIMITED = 1 << 30
USUAL_COUNT = 10
# On a continuum, the tenth class has to explain this share of the total variance. Later ones have to
# explain more and earlier ones less: at a flat price, chance would decide among many counts.
WORTHWHILE = 0.0075
POLISH_STEPS = 30
SPHERED_STARTS = 4


def patience_for(n: int) -> int:
    """How many exchanges may fail in a row. Beside the passes over many rows, more trials cost little."""
    return min(max(int(n**0.5 / 12), 2), 30)


@dataclass
class Search:
    samples: Samples
    params: IsodataOptions
    goal: Goal
    rng: np.random.Generator
    thin: bool = True
    rare_groups: bool = False

    def run(self) -> Run:
        """The best of the restarts. Afterwards `goal` holds what the data decided."""
        count = min(max(USUAL_COUNT, self.goal.low), self.goal.high, len(self.samples))
        pilot = pilot_of(self.samples, count)
        working, *larger = self._stages(pilot, count)
        groups = self._decide_count(working, pilot) if self.goal.low < self.goal.high else None
        if groups is None:
            starts = [starting_centres(pilot, self.params, count, self.rng) for _ in range(self._restarts)]
        else:
            starts = [groups]
        run = self._best_run(working, [Prototypes(start, None) for start in starts])
        if self.params.metric == "mahalanobis":
            run = self._shaped_run(working, run.partition)
        rare = find_rare_groups(working, run.partition) if self.rare_groups else []
        if rare:
            goal = replace(self.goal, patience=min(self.goal.patience, 5))
            revised = self._continued(run, emphasised(working, rare), goal)
            # Drawing groups into points can leave too few distinct rows for the count.
            run, rare = (revised, rare) if len(revised.partition) >= goal.low else (run, [])
        partition = self._polished(run.partition, [emphasised(stage, rare) for stage in larger])
        if rare:
            # A retreat could break a user's thresholds, and reckons with straight borders only.
            free = self.thin and partition.covariances is None
            # Sizes and inertia are those of the samples as they came.
            partition = measured(self.samples, set_apart(working, partition, rare) if free else partition)
        return run.ending_at(replace(partition, settled=run.partition.settled))

    @property
    def _restarts(self) -> int:
        return self.params.n_init if self.params.init in ("k-means++", "random") else 1

    def _stages(self, pilot: Samples, count: int) -> list[Samples]:
        """Ever larger samples, ending with all."""
        sizes = stage_sizes(self.samples, count) if self.thin else []
        if not sizes:
            return [self.samples]
        rough = settle(pilot, Prototypes(plus_plus(pilot, count, self.rng), None), self.params.tol, steps=5)
        return [*thinned(self.samples, odds_of(self.samples, rough), sizes, self.rng), self.samples]

    def _decide_count(self, samples: Samples, pilot: Samples) -> ndarray | None:
        """Put a price on each cluster; or, if the samples fall into separate groups, return their centres."""
        goal, total = self.goal, float(samples.whole().errors[0])
        chosen = self.params.initial_clusters or not isinstance(self.params.init, str)
        start = starting_centres(pilot, self.params, 1, self.rng) if chosen else None
        labels, groups = separated_groups(samples, goal.high, start)
        lasting = np.count_nonzero(groups.counts >= goal.min_rows)
        in_range = goal.low <= lasting <= goal.high
        if goal.high == UNLIMITED or (
            in_range and not is_continuum(samples, labels, groups, WORTHWHILE * total)
        ):
            self.goal = replace(goal, separated=True)
            return groups.means
        self.goal = replace(goal, price=WORTHWHILE * total / (2 * USUAL_COUNT))
        return None

    def _best_run(self, samples: Samples, starts: list[Prototypes]) -> Run:
        rules = [Guarded(samples, self.goal, self.params.tol) for _ in starts]
        runs = [
            iterate(rule, start, self.params.max_iter or MAX_ITER)
            for rule, start in zip(rules, starts, strict=True)
        ]
        return runs[min(range(len(runs)), key=lambda index: rules[index].score)]

    def _shaped_run(self, samples: Samples, plain: Partition) -> Run:
        """Run again with shapes, at the count found without them."""
        labellings, count = [plain.labels], len(plain)
        if isinstance(self.params.init, str):
            # A plain clustering cuts across long parallel groups, and shapes do not recover from that.
            view = sphered(samples)
            joined, separated = shaped_groups(samples, count)
            if self.goal.separated:
                separated = max(separated, separated_groups(view, self.goal.high)[0], key=np.max)
            if self.goal.separated and count < int(separated.max()) + 1 <= self.goal.high:
                labellings = [separated]
            else:
                starts = (Prototypes(plus_plus(view, count, self.rng), None) for _ in range(SPHERED_STARTS))
                labellings += [joined, *(settle(view, start, self.params.tol).labels for start in starts)]
        if self.goal.low <= count and self.goal.split_std is None and self.goal.price:
            self.goal = replace(self.goal, low=count, high=count)
        return self._best_run(samples, [best_shapes(samples, labellings, self.params.tol)])

    def _continued(self, run: Run, samples: Samples, goal: Goal) -> Run:
        left = (self.params.max_iter or MAX_ITER) - len(run.history)
        if not left:
            return run
        more = iterate(Guarded(samples, goal, self.params.tol), run.partition, left)
        return more._replace(history=run.history + more.history)

    def _polished(self, partition: Partition, stages: list[Samples]) -> Partition:
        """Settle on the first of the larger samples, and update once on any other."""
        for stage in stages[:1]:
            partition = settle(stage, partition, self.params.tol, steps=POLISH_STEPS)
        for stage in stages[1:]:
            partition = update(stage, partition, partition.assign(stage)[0])
        return partition
