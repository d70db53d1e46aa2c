"""Choosing a class count, or thresholds, by trying them."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from isoseg.analysis.class_sample import numeric_table
from isoseg.analysis.tuning import TuneResult, sweep
from isoseg.api.inputs import as_list, files_of, open_scenes, recorded_inputs, recorded_options
from isoseg.api.keywords import keywords_of
from isoseg.core import isodata
from isoseg.errors import DataError, OptionError
from isoseg.executor import Executor
from isoseg.features import fit_recipe, halo_for
from isoseg.options.clustering import IsodataOptions
from isoseg.options.commands import command_line
from isoseg.options.tune import SweepOptions, TuneOptions, TuneTableOptions
from isoseg.pipeline.demand import sampling_demand
from isoseg.pipeline.fit import cluster, settled
from isoseg.pipeline.run import start_run
from isoseg.pipeline.sample import draw_sample
from isoseg.staging import PathLike, Staging, final_path

_FIGURE_TYPES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_ESTIMATOR_NAMES = {"classes": "n_clusters", "seed": "random_state"}


@keywords_of(TuneOptions)
def tune(source: Any, output: PathLike | None = None, **keywords: Any) -> TuneResult:
    """Try each count in `classes`, or a grid of thresholds, on one sample, and recommend one.

    `source` is a scene, as for `classify`, or a (rows, columns) table, which is clustered as it is.
    The scores are also drawn to `output`, if given.
    """
    options = TuneOptions(**keywords)
    if output is not None and Path(output).suffix.lower() not in _FIGURE_TYPES:
        raise OptionError(f"`output` is a figure; give a name that ends in {' or '.join(_FIGURE_TYPES)}")
    if _is_table(source):
        return _tune_table(source, output, options)
    return _tune_scenes(source, output, options)


def _is_table(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], list | tuple | np.ndarray)
    return isinstance(source, np.ndarray) or hasattr(source, "columns")


def _tune_scenes(source: Any, output: PathLike | None, given: TuneOptions) -> TuneResult:
    scenes = open_scenes(source, given, each=given.each, keep_gaps=given.fill_gaps)
    options = settled(given, scenes[0].bands)
    options = options if options.grid else replace(options, classes=given.classes)
    with Staging(files_of(scenes), overwrite=options.overwrite) as staging:
        draft = None if output is None else staging.draft(output)
        with start_run(options, sampling_demand(scenes, options, options), scenes) as run:
            sample = draw_sample(run, options, halo_for(options))
            recipe = fit_recipe(options, sample.bands, sample.patches)
            trials, (best, plateau, reason) = sweep(
                sample.features(recipe, run.executor),
                lambda features, params, threads: cluster(features, recipe, params, threads),
                options,
                run.executor,
                are_pixels=True,
            )
        settings = (
            _without_sweep(recorded_options(given)) | best.settings | ({"each": True} if given.each else {})
        )
        line = command_line("classify", recorded_inputs(as_list(source)), settings)
        command = f"{line} {shlex.join(['-o', 'maps' if given.each else 'classes.tif'])}"
        return _drawn(TuneResult(tuple(trials), tuple(plateau), best, reason, command), draft)


def _tune_table(table: Any, output: PathLike | None, given: TuneOptions) -> TuneResult:
    for name in given.given().keys() - {*TuneTableOptions.specs(), "threads"}:
        raise OptionError(f"`{name}` is for scenes; a table is clustered as it is, so prepare it beforehand")
    rows, _ = numeric_table(table)
    if np.isnan(rows).any():
        raise DataError("the table has missing or infinite values; fill them in or drop their rows")
    with Staging(overwrite=given.overwrite) as staging, Executor(given.threads) as executor:
        draft = None if output is None else staging.draft(output)
        trials, (best, plateau, reason) = sweep(
            np.ascontiguousarray(rows.T),
            lambda features, params, threads: isodata(features.T, params, executor=threads),
            given,
            executor,
            are_pixels=False,
        )
        settings = IsodataOptions.of(given).given() | best.settings
        arguments = ", ".join(
            f"{_ESTIMATOR_NAMES.get(name, name)}={value!r}" for name, value in settings.items()
        )
        result = TuneResult(tuple(trials), tuple(plateau), best, reason, f"isoseg.ISODATA({arguments})")
        return _drawn(result, draft)


def _without_sweep(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in SweepOptions.specs()}


def _drawn(result: TuneResult, draft: Path | None) -> TuneResult:
    if draft is None:
        return result
    from isoseg.figures.sweeps import save_tuning

    save_tuning(result, draft)
    return replace(result, figure=final_path(draft))
