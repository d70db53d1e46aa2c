"""The small drawings on each class's card. There may be hundreds, too many for Matplotlib."""

from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from isoseg.analysis.class_sample import without_gaps
from isoseg.analysis.profiles import Profile, Profiles

# Drawings are in whole units, which keeps their text short.
PLOT_HEIGHT = 400
RADAR_RADIUS = 100
_MOST_POINTS = 40_000  # Of all classes' signatures together; more would swell the page.


@dataclass(frozen=True)
class Sketch:
    """A profile as SVG paths, with one unit across for each band drawn."""

    mean: str
    median: str
    spread: str


class Sketcher:
    """Draws every class's signature to one scale."""

    def __init__(self, profiles: Profiles) -> None:
        count = len(profiles.whole.mean)
        drawn = np.clip(count, 2, max(_MOST_POINTS // len(profiles.classes), 2))
        self.bands = np.linspace(0, count - 1, drawn).round().astype(int)
        everyone = [*profiles.classes, profiles.whole]
        ends = np.array([(profile.lower_quartile, profile.upper_quartile) for profile in everyone])
        locator = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10])
        self.ticks = locator.tick_values(*locator.nonsingular(np.nanmin(ends), np.nanmax(ends)))

    def height_of(self, values: np.ndarray) -> np.ndarray:
        """Down from the top of the plot."""
        share = (values - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return np.rint(PLOT_HEIGHT * (1 - share.clip(0, 1))).astype(int)

    def sketch(self, profile: Profile) -> Sketch:
        lines = np.array([profile.mean, profile.median, profile.lower_quartile, profile.upper_quartile])
        mean, median, lower, upper = self.height_of(without_gaps(lines[:, self.bands].T).T)
        spread = f"M0 {lower[0]}{_steps(lower, 1)}V{upper[-1]}{_steps(upper[::-1], -1)}z"
        return Sketch(f"M0 {mean[0]}{_steps(mean, 1)}", f"M0 {median[0]}{_steps(median, 1)}", spread)


def _steps(heights: np.ndarray, across: int) -> str:
    return "l" + " ".join(f"{across} {rise}" for rise in np.diff(heights).tolist()).replace(" -", "-")


def radar_corners(directions: np.ndarray, lengths: np.ndarray) -> list[list[int]]:
    """SVG coordinates about the radar's centre, in which y runs down."""
    return np.rint(directions * lengths[:, None] * [RADAR_RADIUS, -RADAR_RADIUS]).astype(int).tolist()
