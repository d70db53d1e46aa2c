"""A guarded run on data of any size: search on a small weighted sample, then polish on the rest."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from isoseg.core.groups import is_continuum, separated_groups
from isoseg.core.guarded import Goal, Guarded
from isoseg.core.history import Iteration, as_centres
from isoseg.core.loop import Run, iterate
from isoseg.core.partition import Partition, Prototypes, settle, update
from isoseg.core.rarities import emphasise_rare_groups
from isoseg.core.samples import Samples
from isoseg.core.seeding import plus_plus, starting_centres
from isoseg.core.shapes import best_shapes, sphered
from isoseg.core.thinning import odds_of, pilot_of, stage_sizes, thinned
from isoseg.options.clustering import IsodataOptions

MAX_ITER = 300
UNLIMITED = 1 << 30
USUAL_COUNT = 10
# On a continuum, a class is worth having if it explains this share of the total variance.
PRICE = 0.0075
POLISH_STEPS = 30
SPHERED_STARTS = 8


@dataclass
class Search:
    samples: Samples
    params: IsodataOptions
    goal: Goal
    rng: np.random.Generator
    thin: bool = True
    rare_groups: bool = False
    separated: bool = False  # Whether the count is that of separate groups.

    def run(self) -> Run:
        """The best of the restarts. Afterwards `goal` holds what the data decided."""
        count = min(max(USUAL_COUNT, self.goal.low), self.goal.high, len(self.samples))
        pilot = pilot_of(self.samples, count)
        working, *larger = self._stages(pilot, count)
        groups = self._decide_count(working) if self.goal.low < self.goal.high else None
        if groups is None:
            starts = [starting_centres(pilot, self.params, count, self.rng) for _ in range(self._restarts)]
        else:
            starts = [groups]
        run = self._best_run(working, [Prototypes(start, None) for start in starts])
        if self.params.metric == "mahalanobis":
            run = self._shaped_run(working, run.partition)
        if self.rare_groups and (emphasised := emphasise_rare_groups(working, run.partition)):
            run = self._continued(run, emphasised, replace(self.goal, patience=min(self.goal.patience, 4)))
            larger = larger or [working]
        return self._polished(run, larger)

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

    def _decide_count(self, samples: Samples) -> ndarray | None:
        """Put a price on each cluster; or, if the samples fall into separate groups, return their centres."""
        goal, total = self.goal, float(samples.whole().errors[0])
        labels, groups = separated_groups(samples, goal.high)
        in_range = goal.low <= len(groups.means) <= goal.high
        if goal.high == UNLIMITED or (in_range and not is_continuum(samples, labels, groups, PRICE * total)):
            # No split can pay this price, and an exchange would only trade a true group for half of one.
            self.goal = replace(goal, low=len(groups.means), price=total, patience=0)
            self.separated = True
            return groups.means
        self.goal = replace(goal, price=PRICE * total)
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
            if self.separated:
                labels, groups = separated_groups(view, self.goal.high)
                if count < len(groups.means) <= self.goal.high:
                    labellings, count = [labels], len(groups.means)
            starts = (Prototypes(plus_plus(view, count, self.rng), None) for _ in range(SPHERED_STARTS))
            labellings += [settle(view, start, self.params.tol).labels for start in starts]
        if self.goal.low <= count and self.goal.split_std is None and self.goal.price:
            self.goal = replace(self.goal, low=count, high=count)
        return self._best_run(samples, [best_shapes(samples, labellings, self.params.tol)])

    def _continued(self, run: Run, samples: Samples, goal: Goal) -> Run:
        left = (self.params.max_iter or MAX_ITER) - len(run.history)
        if not left:
            return run
        more = iterate(Guarded(samples, goal, self.params.tol), run.partition, left)
        return more._replace(history=run.history + more.history)

    def _polished(self, run: Run, stages: list[Samples]) -> Run:
        """Settle on each larger sample; on the last, if it is very large, update just once."""
        partition: Partition = run.partition
        for stage in stages:
            if len(stages) > 1 and stage is stages[-1]:
                polished, _ = update(stage, partition, partition.assign(stage)[0])
            else:
                polished = settle(stage, partition, self.params.tol, steps=POLISH_STEPS)
            partition = replace(polished, settled=run.partition.settled)
        last = Iteration(as_centres(partition.centres), partition.error, run.history[-1].events)
        return Run(partition, [*run.history[:-1], last], run.finished)
