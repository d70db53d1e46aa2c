"""Starting centres from a table."""

from isoseg.bands import BandSet
from isoseg.errors import DataError
from isoseg.io.tables import is_number, read_rows
from isoseg.options.clustering import Centres


def read_centres(path: str, bands: BandSet) -> Centres:
    """One centre a row, one band a column, in physical units."""
    rows = [row for row in read_rows(path, ",") if any(map(is_number, row.cells))]
    for row in rows:
        if len(row.cells) != len(bands) or not all(map(is_number, row.cells)):
            raise row.error(f"a centre needs {len(bands)} numbers, one for each band")
    if not rows:
        raise DataError(f"{path} holds no centres; give one row of numbers for each")
    return tuple(tuple(map(float, row.cells)) for row in rows)
