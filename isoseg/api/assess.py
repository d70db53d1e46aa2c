"""Measuring a map against a reference."""

import logging
from collections import Counter
from typing import Any

import numpy as np

from isoseg.analysis.accuracy import Confusion
from isoseg.analysis.assessment import AreaEstimates, Assessment
from isoseg.analysis.census import census, legend_of, start_map_run
from isoseg.analysis.comparison import MAX_LABELS, Comparison, compare
from isoseg.analysis.estimates import OUTSIDE, estimate
from isoseg.analysis.left_out import USED
from isoseg.analysis.matching import match_classes
from isoseg.analysis.places import places_that_named
from isoseg.api.keywords import keywords_of
from isoseg.errors import DataError
from isoseg.io.class_names import same_name_key
from isoseg.io.maps.reader import LabelMap
from isoseg.io.references.kinds import Points, Strata
from isoseg.io.references.opening import open_reference
from isoseg.io.tables import whole_number
from isoseg.options.analysis import AssessOptions
from isoseg.results import MapResult
from isoseg.staging import PathLike

log = logging.getLogger(__name__)

_LEAST_COVER = 0.9999  # A spreadsheet may have rounded the strata's areas.


@keywords_of(AssessOptions)
def assess(source: PathLike, **keywords: Any) -> Assessment:
    """Score any integer label raster against `reference`: labelled points, polygons or a raster.

    Places that named the map are left out. A map without names is named on half of the reference and
    scored on the other half. A probability sample also gives areas with confidence intervals.
    """
    options = AssessOptions(**keywords)
    with (
        LabelMap(source) as labels,
        open_reference(options.reference, options, labels.grid) as reference,
        start_map_run(options, labels, reference) as run,
    ):
        match = options.match or ("names" if any(item.is_named for item in legend_of(labels)) else "vote")
        used = [] if options.keep_used else places_that_named(labels.record, labels.name)
        comparison = compare(
            run, labels, reference, without=used, halves=options.seed if match == "vote" else None
        )
        strata = reference.labelled.strata if isinstance(reference.labelled, Points) else None
        areas = census(run, labels) if strata or options.probability_sample else None
        met = {case.value for case in comparison.cases if case.value is not None}
        legend = areas.classes if areas else legend_of(labels, met)
    if count := comparison.left_out.counts[USED]:
        log.warning("%s %s that named the map are left out", f"{count:,}", comparison.left_out.unit)
    class_names = match_classes(match, legend, comparison, reference.name)
    shown = [item.value for item in areas.classes if item.pixels] if areas else met
    confusion = _confusion(comparison, {value: class_names[value] for value in shown})
    estimates = _estimates(comparison, class_names, confusion.names, areas, strata) if areas else None
    return Assessment(confusion, match, class_names, comparison.left_out, estimates)


def _confusion(comparison: Comparison, class_names: dict[int, str]) -> Confusion:
    pairs = comparison.pairs()
    labels = {label for _, label in pairs}
    names = sorted(
        {*labels, *class_names.values()},
        key=lambda name: (name not in labels, whole_number(name) or 0, same_name_key(name)),
    )
    if len(names) > 2 * MAX_LABELS:
        raise DataError(
            f"the map has over {MAX_LABELS:,} classes; merge them with isoseg name, or `match` vote"
        )
    index = {name: place for place, name in enumerate(names)}
    counts = np.zeros((len(names), len(names)), np.int64)
    for (value, label), count in pairs.items():
        counts[index[class_names[value]], index[label]] += count
    return Confusion(tuple(names), counts)


def _estimates(
    comparison: Comparison,
    class_names: dict[int, str],
    names: tuple[str, ...],
    areas: MapResult,
    strata: Strata | None,
) -> AreaEstimates | None:
    """The strata are the sample's own, or else the map's classes."""
    unit = strata.unit if strata else "pixels" if areas.unlabelled_hectares is None else "hectares"
    mapped = {item.value: getattr(item, unit) or 0 for item in areas.classes if item.pixels}
    sizes = strata.sizes if strata else mapped
    counts: Counter[tuple[int, int, int]] = Counter()
    drawn: Counter[int] = Counter()
    for (value, label, stratum, votes), count in comparison.cases.items():
        if stratum is not None and not votes:
            pair = (OUTSIDE, OUTSIDE)
            if value is not None:
                pair = names.index(class_names[value]), names.index(comparison.names[label])
            counts[stratum, *pair] += count
            drawn[stratum] += count
    if empty := ", ".join(str(stratum) for stratum in sorted(sizes) if not drawn[stratum]):
        log.warning("areas are not estimated, because no point was scored in these strata: %s", empty)
        return None
    if sum(sizes.values()) < _LEAST_COVER * sum(mapped.values()):
        share = sum(sizes.values()) / sum(mapped.values())
        log.warning(
            "areas are not estimated, because the labelled strata cover only %.1f%% of the map", 100 * share
        )
        return None
    if lone := ", ".join(str(stratum) for stratum in sorted(sizes) if drawn[stratum] == 1):
        log.warning("these strata have one point, so the intervals assume the worst of them: %s", lone)
    by_name = [sum(area for value, area in mapped.items() if class_names[value] == name) for name in names]
    return AreaEstimates(**vars(estimate(counts, sizes, len(names))), unit=unit, mapped=by_name)
