"""Frozen dataclasses of numbers, to and from what JSON can hold."""

import reprlib
import sys
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin


def encode(value: Any) -> Any:
    """Leave out fields that hold their default, so that a step added later costs old recipes nothing."""
    if is_dataclass(value):
        pairs = ((item, getattr(value, item.name)) for item in fields(value))
        return {item.name: encode(held) for item, held in pairs if held != item.default}
    return [encode(item) for item in value] if isinstance(value, tuple) else value


def decode(kind: Any, value: Any) -> Any:
    """Rebuild a value of this annotated type, or raise KeyError, TypeError or ValueError."""
    if isinstance(kind, UnionType):  # Always "X | None".
        return None if value is None else decode(get_args(kind)[0], value)
    if get_origin(kind) is tuple and isinstance(value, list):
        return tuple(decode(get_args(kind)[0], item) for item in value)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        kinds = {item.name: item.type for item in fields(kind)}
        return kind(**{name: decode(kinds[name], item) for name, item in value.items()})
    if kind is float and type(value) in (int, float) and abs(value) <= sys.float_info.max:
        return float(value)
    if kind is not float and type(value) is kind:
        return value
    raise TypeError(f"expected {kind.__name__}, not {reprlib.repr(value)}")
