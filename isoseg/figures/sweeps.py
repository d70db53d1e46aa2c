"""The scores of a sweep."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from isoseg.analysis.tuning import TuneResult
from isoseg.figures.style import BLUE, FAINT, GREEN, ORANGE, own_figure, panels_for

_PANEL_SIZE = (3.6, 2.7)
_PANELS = {
    "Classes found": {"classes": ""},
    "Within-class error": {"error": ""},
    "Silhouette: higher is better": {"silhouette": ""},
    "Davies-Bouldin: lower is better": {"davies_bouldin": ""},
    "Agreement: 1 is best": {"stability": "between seeds", "holdout_agreement": "on the hold-out"},
    "Hold-out error over the fit's": {"holdout_error": ""},
}
_MOST_TICKS = 9


def tuning(result: TuneResult, *, ax: Any = None) -> np.ndarray:
    """Six panels of what `isoseg.tune` measured, with the plateau shaded and its recommendation marked.

    `ax` is one subplot to divide, or six axes. Returns the panels.
    """
    trials, varied = result.trials, list(result.best.settings)
    x = np.array([trial.settings.get("classes", index) for index, trial in enumerate(trials)])
    # In a grid of two thresholds, each value of the first has a line of its own.
    firsts = np.array([trial.settings[varied[0]] * (len(varied) > 1) for trial in trials])
    panels = panels_for(ax, len(_PANELS), 3, _PANEL_SIZE)
    for panel, (title, series) in zip(panels, _PANELS.items(), strict=True):
        for (name, label), color in zip(series.items(), (BLUE, GREEN), strict=False):
            y = np.array([getattr(trial, name) for trial in trials])
            lines = [
                panel.plot(x[firsts == first], y[firsts == first], ".-", c=color)[0] for first in set(firsts)
            ]
            lines[0].set_label(label)
        for index, trial in enumerate(trials):
            if trial in result.plateau:
                panel.axvspan(
                    x[index] - 0.5, x[index] + 0.5, color=FAINT, linewidth=0, antialiased=False, zorder=0
                )
        panel.axvline(x[trials.index(result.best)], color=ORANGE, dashes=(3, 2), linewidth=1.2)
        panel.set_title(title, loc="left", size="medium")
        panel.set_xlabel(" over ".join(varied))
        if varied == ["classes"]:
            panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        else:
            ticks = x[:: 1 + (len(x) - 1) // _MOST_TICKS]
            panel.set_xticks(
                ticks, ["\n".join(f"{v:.3g}" for v in trials[tick].settings.values()) for tick in ticks]
            )
        if len(series) > 1:
            panel.set_ylim(min(panel.get_ylim()[0], 0), 1.05)
            panel.legend(frameon=False, fontsize="small", loc="lower left")
    panels[0].yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    panels[-1].set_ylim(min(panels[-1].get_ylim()[0], 0.8), max(panels[-1].get_ylim()[1], 1.2))
    return panels


def save_tuning(result: TuneResult, path: Path) -> None:
    with own_figure(3 * _PANEL_SIZE[0], 2 * _PANEL_SIZE[1] + 0.3) as figure:
        tuning(result, ax=figure.subplots(2, 3))
        best = ", ".join(f"{name} {value:g}" for name, value in result.best.settings.items())
        figure.suptitle(
            f"Recommended, and dashed: {best}." + " The plateau is shaded." * bool(result.plateau)
        )
        figure.savefig(path)
