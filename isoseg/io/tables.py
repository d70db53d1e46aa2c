"""Reading CSV tables as people save them."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from isoseg.errors import DataError, FileError
from isoseg.staging import PathLike


@dataclass(frozen=True)
class Row:
    path: str
    line: int
    cells: list[str]

    def error(self, problem: str) -> DataError:
        return DataError(f"{self.path}, line {self.line}: {problem}")


def read_rows(path: PathLike, delimiter: str) -> list[Row]:
    """The rows that are not empty, with their cells stripped."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise DataError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [Row(str(path), reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    return [row for row in rows if any(row.cells)]


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", cell))
