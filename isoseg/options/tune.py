"""The options of a sweep over class counts or thresholds."""

from isoseg.errors import OptionError
from isoseg.options.base import Options, option
from isoseg.options.classify import ClusterOptions, EachOptions, SceneOptions
from isoseg.options.clustering import IsodataOptions
from isoseg.options.kinds import integer, number, several
from isoseg.options.limits import MAX_CLASSES
from isoseg.options.outputs import OverwriteOptions

USUAL_COUNTS = (2, 20)
MOST_TRIALS = 255


class SweepOptions(Options):
    section = "Fit"

    split_std_grid: tuple[float, ...] = option(
        (), several(number(0)), "Try each of these values of `split_std`, and not each class count."
    )
    merge_distance_grid: tuple[float, ...] = option(
        (), several(number(0)), "Try each of these values of `merge_distance`, and not each class count."
    )
    seeds: int = option(3, integer(2, 100), "How many seeds to compare, to see if the classes are stable.")


class TuneTableOptions(SweepOptions, OverwriteOptions, IsodataOptions):
    section = "Fit"

    classes: int | tuple[int, int] | None = option(
        None,
        IsodataOptions.specs()["classes"][1].kind,
        f"The class counts to try. Default: {USUAL_COUNTS[0]}-{USUAL_COUNTS[1]}.",
        short="-k",
        everyday=True,
    )

    @property
    def counts(self) -> tuple[int, int]:
        return (self.classes,) * 2 if isinstance(self.classes, int) else self.classes or USUAL_COUNTS

    @property
    def grid(self) -> dict[str, tuple[float, ...]]:
        """The values to try, by option; empty in a sweep of the class count."""
        grid = {"split_std": self.split_std_grid, "merge_distance": self.merge_distance_grid}
        return {name: tuple(sorted(set(values))) for name, values in grid.items() if values}

    def check(self) -> None:
        super().check()
        if self.counts[1] > MAX_CLASSES:
            raise OptionError(f"`classes` can be at most {MAX_CLASSES}, not {self.counts[1]}")
        if max(len(self.split_std_grid), 1) * max(len(self.merge_distance_grid), 1) > MOST_TRIALS:
            raise OptionError(f"the grid of thresholds has over {MOST_TRIALS} settings; give fewer values")
        for name in self.grid:
            if getattr(self, name) is not None:
                raise OptionError(f"`{name}` and `{name}_grid` both set one threshold; give only one")


class TuneOptions(EachOptions, SceneOptions, TuneTableOptions, ClusterOptions):
    pass
