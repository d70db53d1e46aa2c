"""CSV tables: reading them as people save them, and writing them so that spreadsheets keep text as text."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isoseg.errors import DataError, FileError
from isoseg.io.read.names import is_remote
from isoseg.io.redaction import redact
from isoseg.staging import PathLike

_DELIMITERS = ",;\t|"
_FORMULA = re.compile(r"'*[=+\-@]")
_END = "\x03"  # A last row of our own, which a quote left open swallows.

# Ways to write a number: its decimal mark, and what sets thousands apart.
_NOTATIONS = ((".", " "), (",", " "), (".", ","), (",", "."), (".", "'"))
_NUMBERS = {
    (mark, gap): re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{gap}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    )
    for mark, gap in _NOTATIONS
}
_LOOKALIKES = str.maketrans("\u2212\u2019", "-'")


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text


def write_csv(path: Path, columns: Mapping[str, Iterable[Any]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to see UTF-8.
        writer = csv.writer(file)
        writer.writerow(columns)
        for row in zip(*columns.values(), strict=True):
            writer.writerow(escape_cell(cell) if isinstance(cell, str) else cell for cell in row)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    """Stripped, and without empty ones at the end."""

    def __getitem__(self, column: int | None) -> str:
        return "" if column is None or column >= len(self.cells) else self.cells[column]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("# ")


@dataclass(frozen=True)
class Sheet:
    """The rows of a file that hold anything, as one delimiter splits them."""

    name: str
    delimiter: str
    rows: list[Row]
    header: Row | None = None

    def error(self, row: Row, problem: str) -> DataError:
        return DataError(f"{self.name}, line {row.line}: {problem}")

    def below(self, header: Row) -> Sheet:
        """The table under a header, less any title above it, any repeats of it, and comments."""
        rows = [row for row in self.rows if row.line > header.line and row.cells != header.cells]
        rows = [row for row in rows if not row.is_comment]
        for row in rows:
            if len(row.cells) > len(header.cells):
                raise self.error(
                    row,
                    f"it has {len(row.cells)} cells, more than the {len(header.cells)} headings; give every "
                    f"column a heading, and put quotes around any cell with {self.delimiter!r} in it",
                )
        return Sheet(self.name, self.delimiter, rows, header)

    def column(self, headings: Sequence[str]) -> int | None:
        """The column with the earliest of `headings` that the header has."""
        assert self.header is not None
        found = columns_headed(self.header.cells, headings)
        if len(found) > 1:
            raise self.error(self.header, f"two columns are headed {self.header[found[0]]!r}; remove one")
        return found[0] if found else None

    def numbers(self, columns: Sequence[int], *, small: bool = False) -> list[list[float]]:
        """Each column's cells, in the one notation that fits them all. `small` ones have no thousands."""
        cells = [(row, row[column]) for column in columns for row in self.rows]
        notations: Sequence[tuple[str, str]] = _NOTATIONS[:2] if small else _NOTATIONS
        if self.delimiter != ";" and not any("," in cell for _, cell in cells):
            notations = [notation for notation in notations if notation[0] == "."]
        for row, cell in cells:
            notations = [notation for notation in notations if _number(cell, *notation) is not None]
            if not notations and is_number(cell):
                raise self.error(row, f"{cell!r} is not written like the other numbers; use one decimal mark")
            if not notations:
                raise self.error(row, f"{cell[:40]!r} is not a number; give one such as -12.5")
        values: list[float] = []
        for row, cell in cells:
            readings = {value for notation in notations if (value := _number(cell, *notation)) is not None}
            if len(readings) > 1:
                raise self.error(
                    row,
                    f"{cell!r} may mean {' or '.join(f'{value:g}' for value in sorted(readings))}; save the "
                    "table with commas between cells, decimal points and no thousands separators",
                )
            values += readings
        return [values[i * len(self.rows) : (i + 1) * len(self.rows)] for i in range(len(columns))]


def read_sheets(path: PathLike) -> Iterator[Sheet]:
    """The file as each delimiter would split it, for the caller to see which one makes sense."""
    name = redact(str(path))
    if is_remote(str(path)):
        raise FileError(f"tables are read from local files only; download {name} first")
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FileError(f"cannot read {name}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise DataError(f"{name} is not UTF-8 text; save it as CSV UTF-8") from None
    for delimiter in _DELIMITERS:
        yield Sheet(name, delimiter, _rows(text, delimiter, name))


def read_table(path: PathLike, needed: Sequence[Sequence[str]], example: str) -> Sheet:
    """The rows under the first line that has a heading from each group in `needed`."""
    for sheet in read_sheets(path):
        for row in sheet.rows:
            if len(row.cells) >= len(needed) and all(columns_headed(row.cells, group) for group in needed):
                return sheet.below(row)
    raise DataError(f"{sheet.name} lacks the columns needed; give it a header line such as {example}")


def columns_headed(header: Iterable[str], headings: Sequence[str]) -> list[int]:
    """The columns with the earliest of `headings` that occurs, whatever its case, spacing or units."""
    keys = [_heading_key(cell) for cell in header]
    first = next((key for key in map(_heading_key, headings) if key in keys), None)
    return [index for index, key in enumerate(keys) if key == first]


def is_number(cell: str) -> bool:
    return any(_number(cell, *notation) is not None for notation in _NOTATIONS)


def whole_number(cell: str) -> int | None:
    """The value of 3, 03, 3.0 or 3.0e+00; None for any other text."""
    if re.fullmatch(r"-?\d(\.\d*)?[eE]\+0\d", cell):
        return int(float(cell)) if float(cell).is_integer() else None
    found = re.fullmatch(r"([-+]?[0-9]{1,20})(?:[.,]0{1,2}|[.,]0{4,})?", cell)  # 3,000 could be thousands.
    return int(found[1]) if found else None


def _heading_key(cell: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell.casefold())


def _number(cell: str, mark: str, gap: str) -> float | None:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES)
    if not _NUMBERS[mark, gap].fullmatch(cell):
        return None
    value = float(cell.replace(gap, "").replace(mark, "."))
    return value if math.isfinite(value) else None


def _rows(text: str, delimiter: str, name: str) -> list[Row]:
    reader = csv.reader(io.StringIO(f"{text}\n{_END}"), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            cells = [unescape_cell(cell.strip()) for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise DataError(f"{name}, line {line}: a cell never ends; look for a lone quote mark") from None
    if rows[-1].cells != [_END]:
        raise DataError(f"{name}, line {rows[-1].line}: a cell never ends; look for a lone quote mark")
    return rows[:-1]
