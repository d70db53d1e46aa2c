"""Class names as users give them: in a table, in a dict, or as a reference's labels."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from isoseg.errors import DataError
from isoseg.io.tables import read_table, whole_number
from isoseg.legend import hex_color

VALUE_HEADINGS = ("value", "code", "pixel value", "class value", "class code", "class id", "gridcode", "id")
_NAME_HEADINGS = ("name", "class name", "label")
_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Entry(NamedTuple):
    """What a class is to be called and coloured; empty for no change."""

    name: str
    color: str = ""


def same_name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing, encoding or a full stop, and for 3 and 3.0."""
    key = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")
    return key if (number := whole_number(key)) is None else str(number)


def checked_name(given: Any, where: str) -> str:
    """A name or label as text that XML can hold. `where` says in an error where it came from."""
    name = str(given).strip()
    if found := _UNWRITABLE.search(name):
        raise DataError(f"{where}: the name {name[:40]!r} has the control character {found[0]!r}; remove it")
    return name


def read_names(
    source: str | Mapping[Any, Any], value_headings: Sequence[str] = ("class", "cluster", *VALUE_HEADINGS)
) -> dict[int, Entry]:
    """By class: from a CSV file, or from a dict of names or of (name, colour) pairs."""
    entries: dict[int, Entry] = {}
    rows = _table_rows(source, value_headings) if isinstance(source, str) else _dict_rows(source)
    for where, number, name, color in rows:
        value = whole_number(same_name_key(number).removeprefix("class").strip())
        if value is None:
            raise DataError(f"{where}: {number[:40]!r} is not a class; give its number, such as 3")
        entry = Entry(checked_name(name, where), _color(color, where))
        if entries.setdefault(value, entry) != entry:
            raise DataError(f"{where}: class {value} is listed already, differently; keep one of the two")
    if not any(map(any, entries.values())):
        origin = source if isinstance(source, str) else "the dict of names"
        raise DataError(f"{origin} names no class; give a name beside each class's number")
    return entries


def _table_rows(path: str, value_headings: Sequence[str]) -> Iterator[tuple[str, str, str, str]]:
    table = read_table(path, (value_headings, _NAME_HEADINGS), "class,name,color")
    value, name, color = map(table.column, (value_headings, _NAME_HEADINGS, ("color", "colour")))
    for row in table.rows:
        yield f"{table.name}, line {row.line}", row[value], row[name], row[color]


def _dict_rows(names: Mapping[Any, Any]) -> Iterator[tuple[str, str, Any, str]]:
    for value, given in names.items():
        name, color = given if isinstance(given, tuple | list) and len(given) == 2 else (given, "")
        missing = name is None or name != name  # pandas has NaN for an empty cell.
        yield f"the entry for {value!r}", str(value), "" if missing else name, str(color or "")


def _color(text: str, where: str) -> str:
    if not text:
        return ""
    if plain := re.fullmatch("#?([0-9a-f]{6})", text.lower()):
        return "#" + plain[1]
    from PIL.ImageColor import getrgb

    try:
        return hex_color(getrgb(text))
    except ValueError:
        raise DataError(
            f"{where}: {text[:40]!r} is not a colour; give one such as #228b22 or forestgreen"
        ) from None
