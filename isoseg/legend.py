"""A map's classes, with their names and colours."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class MapClass:
    value: int
    name: str
    color: str
    """As #rrggbb."""

    def __post_init__(self) -> None:
        if not (isinstance(self.value, int) and isinstance(self.name, str)):
            raise ValueError("a class has a whole number and a name")
        if not re.fullmatch("#[0-9a-f]{6}", self.color):
            raise ValueError(f"{self.color!r} is not a colour")

    @classmethod
    def unnamed(cls, value: int, color: str) -> MapClass:
        return cls(value, f"Class {value}", color)

    @property
    def is_named(self) -> bool:
        return self.name != MapClass.unnamed(self.value, self.color).name

    @property
    def rgb(self) -> tuple[int, ...]:
        return tuple(bytes.fromhex(self.color[1:]))


Legend = tuple[MapClass, ...]


def hex_color(rgb: tuple[int, ...]) -> str:
    return "#" + bytes(rgb[:3]).hex()
