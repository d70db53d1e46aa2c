"""Opening a reference of any kind, and finding the names of its numbers."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from isoseg.errors import IsosegError, OptionError
from isoseg.io import grids
from isoseg.io.class_names import VALUE_HEADINGS, Entry, read_names, same_name_key
from isoseg.io.maps.side_files import style_path
from isoseg.io.read.files import FileRaster
from isoseg.io.read.names import is_path
from isoseg.io.redaction import redact
from isoseg.io.references.kinds import Areas, Points
from isoseg.io.references.points import read_point_table
from isoseg.io.references.raster import RasterLabels, names_in_raster
from isoseg.io.scene import Grid
from isoseg.io.tables import whole_number
from isoseg.options.analysis import ReferenceOptions

log = logging.getLogger(__name__)

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")  # Workbooks only to be told to save as CSV.
_VECTORS = (".gpkg", ".shp", ".geojson", ".json", ".kml", ".kmz", ".fgb", ".gml", ".gdb", ".sqlite", ".zip")


@dataclass(frozen=True)
class Reference:
    name: str
    labelled: Points | Areas
    files: list[str]
    names: dict[str, str]
    """Of labels that are numbers."""
    table_beside: Path | None
    """Where `names` came from, if nobody asked for it."""

    def names_of(self, counts: Mapping[str, int]) -> dict[str, str]:
        """What to call each label, given how often it occurs. Alike names take their commonest spelling."""
        names = self.names
        if self.table_beside and counts.keys() <= names.keys():
            log.warning("the names of the numbers in %s are taken from %s", self.name, self.table_beside)
        elif self.table_beside:
            names = {}
        spellings: Counter[str] = Counter()
        for label, count in counts.items():
            spellings[names.get(label, label)] += count
        commonest = {same_name_key(name): name for name, _ in reversed(spellings.most_common())}
        return {label: commonest[same_name_key(names.get(label, label))] for label in counts}


@contextmanager
def open_reference(source: str, options: ReferenceOptions, grid: Grid) -> Iterator[Reference]:
    """Points, polygons or a raster, told apart by the file's extension, and placed on `grid`."""
    name = redact(source)
    suffix = Path(name).suffix.lower()
    crs = grids.parse_crs(options.reference_crs, "reference_crs") if options.reference_crs else None
    labelled: Points | Areas | FileRaster
    own: dict[str, str] = {}
    with ExitStack() as stack:
        if suffix in _TABLES:
            labelled, files = read_point_table(source, options.field, crs, grid), [source]
        elif suffix in _VECTORS or "|layername=" in source:
            from isoseg.io.references.shapes import read_labelled_shapes
            from isoseg.io.vectors import vector_files

            labelled, own = read_labelled_shapes(source, options.field, crs, grid)
            files = vector_files(source)
        elif options.field:
            raise OptionError(f"{name} is read as a raster, which has no fields; leave out `field`")
        else:
            labelled = FileRaster(source)
            stack.callback(labelled.close)
            own = names_in_raster(labelled, source)
            files = [*labelled.files(), str(style_path(Path(source)))]
        if isinstance(labelled, Points) and not options.field and _look_like_ids(labelled.labels):
            log.warning(
                f"each point of {name} has a different label, such as {labelled.labels[0]!r}; "
                "if those are not its classes, choose their column with `field`"
            )
        names, beside = _names(source, options.reference_names, own)
        if isinstance(labelled, FileRaster):
            labelled = RasterLabels(labelled.with_crs(crs) if crs else labelled, grid, names.get("0", ""))
        files += [str(file) for file in (beside, options.reference_names) if isinstance(file, str | Path)]
        yield Reference(name, labelled, files, names, beside)


def _look_like_ids(labels: list[str]) -> bool:
    return len(set(labels)) == len(labels) > 5


def _names(source: str, given: str | dict | None, own: dict[str, str]) -> tuple[dict[str, str], Path | None]:
    if given is not None:
        return _by_label(read_names(given)), None
    if own or not is_path(source):
        return own, None
    for path in (Path(source).with_suffix(".csv"), Path(source).with_name("classes.csv")):
        # A table with class,name, or one that merges, names some map's clusters and not this reference.
        with suppress(IsosegError):
            names = _by_label(read_names(str(path), VALUE_HEADINGS))
            distinct = len(set(map(same_name_key, names.values()))) == len(names)
            if path != Path(source) and distinct and not any(map(whole_number, names.values())):
                return names, path
    return {}, None


def _by_label(entries: dict[int, Entry]) -> dict[str, str]:
    return {str(value): entry.name for value, entry in entries.items() if entry.name}
