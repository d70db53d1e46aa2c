"""Reading a sweep: where its plateau lies, and which setting to recommend."""

from collections import Counter
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from isoseg.analysis.class_sample import json_numbers
from isoseg.analysis.trials import Fit, Trial, run_trials
from isoseg.executor import Executor
from isoseg.options.clustering import IsodataOptions
from isoseg.options.commands import flag
from isoseg.options.tune import TuneTableOptions
from isoseg.results import Table

FLAT = 0.01
"""On the plateau, one more class explains less than this share of the variance."""
STABLE = 0.8
_LEFT_BY_GROUPS = 0.1
_SHARP = 5  # At an elbow, the last class gains this many times as much as any later one.
_CLEAR, _FAINT = 0.5, 0.35  # Silhouettes.


class Verdict(NamedTuple):
    best: Trial
    plateau: list[Trial]
    reason: str


@dataclass(frozen=True)
class TuneResult:
    """A sweep, and what it recommends."""

    trials: tuple[Trial, ...]
    plateau: tuple[Trial, ...]
    """Empty if the sweep ended before one began."""
    best: Trial
    reason: str
    command: str
    """For a scene, a command line; for a table, a line of Python."""
    figure: Path | None = None

    def to_dict(self) -> dict[str, Any]:
        def plain(trial: Trial) -> dict[str, Any]:
            return {name: json_numbers(v) if isinstance(v, float) else v for name, v in asdict(trial).items()}

        return {
            "trials": [plain(trial) for trial in self.trials],
            "plateau": [trial.settings for trial in self.plateau],
            "best": plain(self.best),
            "reason": self.reason,
            "command": self.command,
            "output": self.figure and str(self.figure),
        }

    def tables(self) -> list[Table]:
        # A count that was asked for needs no column of its own where it was met.
        met = all(trial.settings == {"classes": trial.classes} for trial in self.trials)
        varied = [] if met else list(self.best.settings)
        scores = ["silhouette", "Davies-\nBouldin", "seeds\nagree", "hold-out\nagrees", "hold-out\nerror"]
        rows = [
            [
                *(f"{trial.settings[name]:g}" for name in varied),
                str(trial.classes),
                np.format_float_positional(trial.error, 4, unique=False, fractional=False).rstrip("."),
                *("-" if np.isnan(score) else f"{score:.2f}" for score in _scores(trial)),
                "recommended" if trial is self.best else "plateau" * (trial in self.plateau),
            ]
            for trial in self.trials
        ]
        advice = [
            ("why", self.reason),
            ("run", self.command),
            *[("figure", str(self.figure))] * bool(self.figure),
        ]
        return [Table("", [*map(flag, varied), "classes", "error", *scores, ""], rows), Table("", (), advice)]


def _scores(trial: Trial) -> tuple[float, ...]:
    return (
        trial.silhouette,
        trial.davies_bouldin,
        trial.stability,
        trial.holdout_agreement,
        trial.holdout_error,
    )


def sweep(
    features: np.ndarray, fit: Fit, options: TuneTableOptions, executor: Executor, *, are_pixels: bool
) -> tuple[list[Trial], Verdict]:
    """Try each class count, or each setting of a grid of thresholds, on `features` (d, n)."""
    low, high = options.counts
    if options.grid:
        settings = [
            dict(zip(options.grid, values, strict=True)) for values in product(*options.grid.values())
        ]
        trials = run_trials(features, fit, options, settings, executor)
        return trials, _among_thresholds(trials)
    counts = range(low, max(low, min(high, features.shape[1] - 1)) + 1)
    trials = run_trials(features, fit, options, [{"classes": count} for count in counts], executor)
    whole = fit(features, IsodataOptions(classes=1, metric=options.metric), executor)
    variance = whole.inertia / whole.sizes.sum()
    plateau = _flat_end(trials, variance)
    free = fit(
        features, IsodataOptions(classes=(1, high), metric=options.metric, seed=options.seed), executor
    )
    groups = len(free.centres) if free.thresholds["count_from"] == "separated groups" else 0
    for index, trial in reversed(list(enumerate(trials))):
        # Water and land are two clear groups, but no map: on ground, groups must also explain most of it.
        is_enough = not are_pixels or trial in plateau or trial.error <= _LEFT_BY_GROUPS * variance
        if trial.classes > 1 and trial.stability >= STABLE and is_enough:
            if trial.classes == groups:
                return trials, Verdict(trial, plateau, f"there are {groups} groups with gaps between them")
            if trial.silhouette >= _CLEAR and _is_elbow(trials, index):
                return trials, Verdict(
                    trial, plateau, f"the error has a sharp elbow at {trial.classes} classes"
                )
    return trials, _on_a_continuum(trials, plateau, are_pixels)


def _is_elbow(trials: list[Trial], index: int) -> bool:
    gains = -np.diff([trial.error for trial in trials])
    return bool(0 < index < len(gains) and gains[index - 1] > _SHARP * max(gains[index:].max(), 0))


def _flat_end(trials: list[Trial], variance: float) -> list[Trial]:
    """The trials from the first after which no class is worth much. Two steps smooth out a poor fit."""
    counts, errors = np.array([(trial.classes, trial.error) for trial in trials]).T
    later = np.minimum(np.arange(len(trials) - 1) + 2, len(trials) - 1)
    steep = errors[:-1] - errors[later] > FLAT * variance * np.maximum(counts[later] - counts[:-1], 1)
    flat = trials[np.flatnonzero(steep).max(initial=-1) + 1 :]
    return flat if len(flat) > 1 else []


def _on_a_continuum(trials: list[Trial], plateau: list[Trial], are_pixels: bool) -> Verdict:
    if len({trial.classes for trial in trials}) == 1:
        return Verdict(trials[0], plateau, "no other count was reached")
    if not are_pixels:
        candidates, where = trials, "no one count stands out"
    elif plateau:
        # On ground, the best silhouette of all is nearly always that of water against land.
        candidates, where = plateau, f"from {plateau[0].classes} classes, one more explains under {FLAT:.0%}"
    else:
        return Verdict(trials[-1], plateau, "the error is still falling at the last count; try more classes")
    stable = [trial for trial in candidates if trial.stability >= STABLE]
    best = max(stable or candidates, key=lambda trial: np.nan_to_num(trial.silhouette, nan=-1))
    among = f"of the stable counts{' from there' * are_pixels}," if stable else "no count is stable, but"
    doubt = ", though one so low that there may be no groups" * (not are_pixels and best.silhouette < _FAINT)
    return Verdict(best, plateau, f"{where}; {among} {best.classes} has the best silhouette{doubt}")


def _among_thresholds(trials: list[Trial]) -> Verdict:
    """The count that most settings give; and of those settings, the best.

    Thresholds that are far too low or high also agree, on an unstable most or on 1, so those do not count.
    """
    several = [trial for trial in trials if trial.classes > 1] or trials
    voters = [trial for trial in several if trial.stability >= STABLE] or several
    votes = Counter(trial.classes for trial in voters)
    count = max(voters, key=lambda trial: (votes[trial.classes], trial.silhouette)).classes
    plateau = [trial for trial in trials if trial.classes == count]
    # Of settings that fit alike, the middle one is furthest from those that give another count.
    alike = [trial for trial in plateau if trial.error <= 1.02 * min(other.error for other in plateau)]
    best = alike[len(alike) // 2]
    if len(plateau) == 1:
        return Verdict(best, [], "no count is both stable and repeated; this setting has the best silhouette")
    return Verdict(best, plateau, f"{len(plateau)} of the {len(trials)} settings give {count} classes")
