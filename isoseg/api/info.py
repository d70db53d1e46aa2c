"""Describing a scene, a map or a model."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from isoseg.analysis.census import census, start_map_run
from isoseg.api.inputs import Source, as_list
from isoseg.api.keywords import keywords_of
from isoseg.io.maps.reader import LabelMap, is_own_map
from isoseg.io.opening import open_scene
from isoseg.io.scene import Grid, Scene
from isoseg.model import Model, is_model_file
from isoseg.options.classify import InfoOptions, SampleOptions
from isoseg.options.features import FeatureOptions
from isoseg.pipeline.demand import sampling_demand
from isoseg.pipeline.ranges import band_ranges
from isoseg.pipeline.run import start_run
from isoseg.pipeline.sample import draw_sample
from isoseg.results import Table


@dataclass(frozen=True)
class Description:
    """What isoseg sees in a file. `facts["kind"]` is scene, map or model."""

    facts: dict[str, Any]
    text: list[Table]

    def to_dict(self) -> dict[str, Any]:
        return self.facts

    def tables(self) -> list[Table]:
        return self.text


@keywords_of(InfoOptions)
def info(source: Source, **keywords: Any) -> Description:
    """Describe a model, a map, or what `classify` would use of a scene: its bands, grid and masks."""
    options = InfoOptions(**keywords)
    first, *layers = as_list(source) or [None]
    if not layers and isinstance(first, str | Path):
        if is_model_file(first):
            model = Model.load(first)
            return Description({"kind": "model", **model.to_dict()}, model.tables())
        if is_own_map(first):
            return _describe_map(first, options)
    return _describe_scene(open_scene(source, options), options)


def _describe_scene(scene: Scene, options: InfoOptions) -> Description:
    with start_run(options, sampling_demand([scene], FeatureOptions()), [scene]) as run:
        sample = draw_sample(run, SampleOptions(), 0)
    shares = sample.exclusions[0] / sample.exclusions[0].sum()
    masked = {item.reason: float(shares[code]) for code, item in scene.exclusions.items() if shares[code]}
    ranges = band_ranges(sample).tolist()
    grid = _grid_facts(scene.grid)
    facts = {"kind": "scene", "name": scene.name, **grid, "dtype": scene.dtype.name}
    facts |= {"valid_share": float(shares[0]), "masked_shares": masked}
    facts["bands"] = [
        {**asdict(band), "range": span} for band, span in zip(scene.bands.used, ranges, strict=True)
    ]
    summary = [*_rows(grid), ("type", scene.dtype.name), ("valid", f"{shares[0]:.1%}")]
    summary += [(reason, f"{share:.1%}") for reason, share in masked.items()]
    bands = [
        (
            str(band.number),
            band.name or "",
            band.common_name or "",
            *(f"{n:.5g}" for n in (band.scale, band.offset, *span)),
        )
        for band, span in zip(scene.bands.used, ranges, strict=True)
    ]
    columns = ("band", "name", "common name", "scale", "offset", "low", "high")
    return Description(facts, [Table(scene.name, (), summary), Table("", columns, bands)])


def _describe_map(path: str | Path, options: InfoOptions) -> Description:
    with LabelMap(path) as labels, start_map_run(options, labels) as run:
        areas = census(run, labels)
    grid, record = _grid_facts(labels.grid), labels.record
    facts = {"kind": "map", **grid, **areas.to_dict(), "steps": list(record.steps), "model": record.model}
    summary = [*_rows(grid), *(("made by", line) for line in record.command_lines())]
    return Description(facts, [Table("Map", (), summary), *areas.tables()])


def _grid_facts(grid: Grid) -> dict[str, Any]:
    return {
        "rows": grid.shape[0],
        "columns": grid.shape[1],
        "crs": grid.crs.to_string() if grid.crs else None,
        "transform": None if grid.transform is None else list(grid.transform)[:6],
        "gcps": len(grid.gcps),
        "rpcs": bool(grid.rpcs),
    }


def _rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    def text(value: Any) -> str:
        return ", ".join(f"{number:.10g}" for number in value) if isinstance(value, list) else str(value)

    return [(name, text(value)) for name, value in facts.items() if value]
