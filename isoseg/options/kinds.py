"""The kinds of value that an option can take.

A kind reads command-line text and Python values alike. It raises ValueError or TypeError
for a value that it cannot take, and `expects` then tells the user what it can.
"""

import math
import operator
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

Widget = Literal["text", "integer", "number", "flag", "choice", "input", "output"]


@dataclass(frozen=True)
class Kind:
    parse: Callable[[Any], Any]
    expects: str
    metavar: str
    widget: Widget = "text"
    choices: tuple[str, ...] = ()
    repeatable: bool = False


def require(condition: bool) -> None:
    if not condition:
        raise ValueError


def to_integer(value: Any) -> int:
    require(not isinstance(value, bool))
    return int(value) if isinstance(value, str) else operator.index(value)


def _span(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,} to {high:,}"
    return f" of at least {low:,}" if low > -math.inf else ""


def integer(low: int, high: float = math.inf, metavar: str = "N") -> Kind:
    def parse(value: Any) -> int:
        require(low <= to_integer(value) <= high)
        return to_integer(value)

    return Kind(parse, f"a whole number{_span(low, high)}", metavar, "integer")


def number(low: float = -math.inf, high: float = math.inf, metavar: str = "X") -> Kind:
    def parse(value: Any) -> float:
        require(low <= float(value) <= high and math.isfinite(float(value)))
        return float(value)

    return Kind(parse, f"a number{_span(low, high)}", metavar, "number")


def window_size(largest: int) -> Kind:
    """The side of a moving window; 0 turns the step off."""

    def parse(value: Any) -> int:
        size = to_integer(value)
        require(size == 0 or (3 <= size <= largest and size % 2 == 1))
        return size

    return Kind(parse, f"an odd number from 3 to {largest}, or 0 for none", "SIZE", "integer")


def choice(*choices: str) -> Kind:
    def parse(value: Any) -> str:
        require(str(value).lower() in choices)
        return str(value).lower()

    return Kind(parse, f"one of {', '.join(choices)}", "|".join(choices), "choice", choices)


def several(kind: Kind) -> Kind:
    """One or more values, as a tuple. Text may separate them with commas."""

    def parse(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            return tuple(kind.parse(part.strip()) for part in value.split(","))
        if isinstance(value, Iterable):
            return tuple(item for part in value for item in parse(part))
        return (kind.parse(value),)

    return Kind(parse, f"{kind.expects}, or several", f"{kind.metavar}[,...]", repeatable=True)


def _flag(value: Any) -> bool:
    require(value in (True, False))
    return bool(value)


FLAG = Kind(_flag, "True or False", "", "flag")
TEXT = Kind(str, "text", "TEXT")
INPUT_FILE = Kind(os.fspath, "a path", "FILE", "input")
OUTPUT_FILE = Kind(os.fspath, "a path", "FILE", "output")
