"""Starting centres from a table."""

from dataclasses import replace

from isoseg.bands import BandSet
from isoseg.errors import DataError
from isoseg.io.tables import Row, Sheet, is_number, read_sheets
from isoseg.options.clustering import Centres


def read_centres(path: str, bands: BandSet) -> Centres:
    """One centre a row, in physical units. The columns are the bands in order, unless a header names them."""
    sheet = max(read_sheets(path), key=_tidiness)
    named = [row for row in sheet.rows if _band_columns(row, bands)]
    if named:
        sheet, columns = sheet.below(named[0]), _band_columns(named[0], bands)
    else:
        sheet, columns = _in_band_order(sheet, bands)
    if not sheet.rows:
        raise DataError(f"{sheet.name} holds no centres; give a row of {len(bands)} numbers for each")
    return tuple(zip(*sheet.numbers(columns), strict=True))


def _tidiness(sheet: Sheet) -> int:
    """Most with the right delimiter: a wrong one leaves others inside the cells."""
    rows = [row.cells for row in sheet.rows if len(row.cells) > 1]
    return sum(is_number(cell) - sum(map(cell.count, ";\t|")) for cells in rows for cell in cells)


def _band_columns(row: Row, bands: BandSet) -> list[int]:
    """Each band's column, if this row names every band once."""
    places = [_band_named(cell, bands) for cell in row.cells]
    once = all(places.count(band) == 1 for band in range(len(bands)))
    return [places.index(band) for band in range(len(bands))] if once else []


def _band_named(cell: str, bands: BandSet) -> int | None:
    cell = cell.lstrip("# ")  # NumPy writes its header as a comment.
    return bands.position(cell) if cell and not is_number(cell) else None


def _in_band_order(sheet: Sheet, bands: BandSet) -> tuple[Sheet, list[int]]:
    """The rows from the first that is mostly numbers. A header that names no band is passed over."""
    filled = ([cell for cell in row.cells if cell] for row in sheet.rows)
    numeric = (2 * sum(map(is_number, cells)) > len(cells) for cells in filled)
    start = next((i for i, found in enumerate(numeric) if found and not sheet.rows[i].is_comment), None)
    if start is None:
        return replace(sheet, rows=[]), []
    header = sheet.rows[start - 1] if start else None
    rows = [
        row for row in sheet.rows[start:] if not (row.is_comment or (header and row.cells == header.cells))
    ]
    first = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    labels = ", ".join(band.label for band in bands.used[:12])
    for row in rows:
        if len(row.cells) - first != len(bands):
            raise sheet.error(
                row,
                f"it has {len(row.cells) - first} cells; give a number for each of {len(bands)} bands, or a "
                f"header that names them ({labels})",
            )
    if header and any(
        _band_named(header[first + band], bands) not in (None, band) for band in range(len(bands))
    ):
        raise sheet.error(header, f"it names only some bands, out of order; name all of {labels}")
    counting = [[str(number) for number in range(low, low + len(bands))] for low in (0, 1)]
    if not header and len(bands) > 2 and rows[0].cells[first:] in counting:
        raise sheet.error(rows[0], "this may be a header; remove it, or if it is a centre write 1 as 1.0")
    return replace(sheet, rows=rows), list(range(first, first + len(bands)))
