"""Naming, recolouring and merging a map's classes."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from isoseg.analysis import places
from isoseg.analysis.census import Recoded, census, over_tiles, start_map_run
from isoseg.analysis.comparison import compare
from isoseg.analysis.named_map import NamedMap
from isoseg.analysis.naming import Naming, hold_vote
from isoseg.api.inputs import recorded_options
from isoseg.api.keywords import keywords_of
from isoseg.errors import DataError, OptionError
from isoseg.io.class_names import Entry, read_names
from isoseg.io.maps.reader import LabelMap
from isoseg.io.maps.record import MapRecord
from isoseg.io.maps.writer import draft_map
from isoseg.io.references.opening import open_reference
from isoseg.model import Model
from isoseg.options.analysis import ONE_SOURCE_OF_NAMES, NameOptions
from isoseg.options.cleanup import CleanupOptions
from isoseg.pipeline.clean import in_pixels
from isoseg.pipeline.clean_map import cleaned_tiles, cleaning_demand, with_plain_defaults
from isoseg.pipeline.save import own_layout, save_map
from isoseg.results import ClassArea
from isoseg.staging import PathLike, Staging

log = logging.getLogger(__name__)


@keywords_of(NameOptions)
def name(source: PathLike, output: PathLike, **keywords: Any) -> NamedMap:
    """Name the classes of any integer label raster. Classes with equal names merge.

    `table` is a CSV file, or a dict such as {1: "water", 2: ("forest", "#228b22")}. With `reference`,
    each class takes the label that falls in it most often. With neither, the map's own names
    are used. Nothing is cleaned unless that is asked for.
    """
    given = NameOptions(**keywords)
    with ExitStack() as stack:
        labels = stack.enter_context(LabelMap(source))
        cleans = bool(given.smooth or given.smooth_method or given.min_area)
        options = in_pixels(with_plain_defaults(given), labels.grid) if cleans else given
        model = _model_of(labels, options, cleans)
        reference, entries, inputs = None, {}, []
        if options.reference is not None:
            reference = stack.enter_context(open_reference(options.reference, options, labels.grid))
            inputs = reference.files
        elif options.table is not None:
            entries, inputs = read_names(options.table), [options.table] * isinstance(options.table, str)
        else:
            entries = _own_names(labels)
        staging = stack.enter_context(Staging([*labels.files, *inputs], overwrite=options.overwrite))
        draft = draft_map(staging, output, options)
        model_draft = staging.draft(options.save_model) if options.save_model else None
        demand = cleaning_demand(options, labels.grid)
        run = stack.enter_context(start_map_run(options, labels, reference, demand, draft.parent))

        classes = _classes_in_use(census(run, labels).classes, labels.record)
        ballots, left_out, used = {}, None, None
        if reference:
            comparison = compare(run, labels, reference, keep_places=True)
            ballots, left_out, used = hold_vote(comparison.pairs()), comparison.left_out, comparison.places
            entries = {value: Entry(ballot.name) for value, ballot in ballots.items()}
        _check_classes(entries, classes, labels)
        naming = Naming.of(classes, entries)
        named_from = used.to_json() if used else None
        model = model and naming.applied_to(model, named_from)
        record = _record(labels, given, naming, model, named_from)

        named = Recoded(labels, naming.new_values)
        tiles = (
            cleaned_tiles(run, named, options)
            if cleans
            else over_tiles(run, named.read, run.map_windows(labels.grid.shape), "Writing")
        )
        saved = save_map(draft, own_layout(labels.grid, record), tiles, naming.legend, options)
        if model and model_draft:
            model.save(model_draft)
    result = NamedMap(
        **vars(replace(saved, model=model)),
        new_values=dict(sorted(naming.new_values.items())),
        unnamed=tuple(item.value for item in classes if not entries.get(item.value, Entry("")).name),
        ballots=ballots,
        left_out=left_out,
    )
    _note_doubts(result, used)
    return result


def _own_names(labels: LabelMap) -> dict[int, Entry]:
    """Names that were typed into the map's legend in QGIS."""
    entries = {item.value: Entry(item.name) for item in labels.legend() if item.is_named}
    if not entries:
        raise OptionError(ONE_SOURCE_OF_NAMES)
    return entries


def _model_of(labels: LabelMap, options: NameOptions, cleans: bool) -> Model | None:
    """The model whose classes are the map's, if there is one."""
    record = labels.record
    model = Model.from_dict(record.model, labels.name) if record.model else None
    if model and not model.finish.regions:
        if options.save_model and (cleans or any(map(_cleaned_later, record.steps))):
            log.warning("the model keeps the names, but not the clean-up done since the map was classified")
        return model
    if options.save_model:
        fault = "is a map of regions, which differ in each scene" if model else "holds no isoseg model"
        raise DataError(f"{labels.name} {fault}; leave out `save_model`")
    return None


def _cleaned_later(step: dict[str, Any]) -> bool:
    asked = any(step["options"].get(keyword) for keyword in CleanupOptions.specs())
    return step["command"] == "clean" or (step["command"] == "name" and asked)


def _classes_in_use(classes: tuple[ClassArea, ...], record: MapRecord) -> list[ClassArea]:
    """A model's classes stay though empty; another program's legend may list hundreds that are."""
    return [item for item in classes if item.pixels or any(own.value == item.value for own in record.legend)]


def _check_classes(entries: dict[int, Entry], classes: list[ClassArea], labels: LabelMap) -> None:
    """A standard legend may list more than another program's map holds. For ours, it is the wrong table."""
    values = [item.value for item in classes]
    unknown = ", ".join(map(str, sorted(entries.keys() - {*values, labels.nodata})[:10]))
    if (unknown and labels.record.legend) or entries.keys().isdisjoint(values):
        raise DataError(
            f"`table` lists classes that {labels.name} lacks ({unknown or 'nodata'}); its {len(values)} "
            f"run from {values[0]} to {values[-1]}, so check that the table was made for this map"
        )
    if labels.record.legend and 0 in entries and entries.keys() == {value - 1 for value in values}:
        raise DataError(f"`table` counts from 0, but the classes of {labels.name} run from 1; add 1 to each")
    if unknown:
        log.warning("these classes of the table are not in the map: %s", unknown)


def _record(
    labels: LabelMap, given: NameOptions, naming: Naming, model: Model | None, named_from: dict | None
) -> MapRecord:
    # A dict has no place on a command line, so the step stands a file in for it.
    files: dict[str, Any] = {
        key: f"{key}.csv" for key in ("table", "reference_names") if isinstance(getattr(given, key), dict)
    }
    details: dict[str, Any] = {"becomes": list(naming.new_values.items())}
    if named_from:
        details[places.KEY] = named_from
    record = replace(
        labels.record, legend=naming.legend, model=model.to_dict() if model else labels.record.model
    )
    return record.after("name", [labels.name], recorded_options(replace(given, **files)), **details)


def _note_doubts(result: NamedMap, used: places.Places | None) -> None:
    for old, (winner, *others) in result.ties.items():
        log.warning("class %d is named %s, which tied with %s", old, winner, " and ".join(others))
    moves = ((old, result.new_values[old]) for old in result.unnamed)
    if listed := ", ".join(f"{old}" if old == new else f"{old} (now {new})" for old, new in moves):
        log.warning("these classes got no label, and stay apart: %s", listed)
    if used and used.cell > 1:
        log.warning(
            "the reference is too intricate to record by pixel; assess will leave out each square of "
            "%d x %d pixels that it touches",
            used.cell,
            used.cell,
        )
