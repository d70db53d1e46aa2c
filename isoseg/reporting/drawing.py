"""From a scene and its map to their report and preview."""

from pathlib import Path

from isoseg.io.maps.reader import LabelMap
from isoseg.options.report import MAX_PREVIEW_SIDE, PreviewOptions
from isoseg.pipeline.run import Run
from isoseg.reporting.findings import Findings, ReportResult
from isoseg.reporting.page import write_page
from isoseg.reporting.preview import write_preview
from isoseg.reporting.survey import survey
from isoseg.staging import final_path

OVERVIEW_SIDE = 1400


def draw(
    run: Run, labels: LabelMap, path: Path, options: PreviewOptions, report: Path | None, preview: Path | None
) -> ReportResult:
    """Write the drafts `report` and `preview` for the map that is, or will be, at `path`."""
    own_size = preview and options.preview_style != "classes"
    seen = survey(run, labels, path, MAX_PREVIEW_SIDE if own_size else OVERVIEW_SIDE)
    findings = Findings.of(seen.sample)
    if preview:
        write_preview(seen, options.preview_style, preview)
    if report:
        write_page(seen.within(OVERVIEW_SIDE), findings, labels.record, options.embedding, report)
    return ReportResult(report and final_path(report), preview and final_path(preview), seen.areas, findings)
