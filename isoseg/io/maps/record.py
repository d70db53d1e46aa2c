"""What a map says about itself, in its metadata."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from isoseg import __version__
from isoseg.errors import DataError
from isoseg.legend import Legend, MapClass
from isoseg.options.commands import command_line

FORMAT_TAG = "ISOSEG_FORMAT"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class MapRecord:
    legend: Legend = ()
    model: dict[str, Any] | None = None
    """As `Model.to_dict` gives it."""
    steps: tuple[dict[str, Any], ...] = ()
    """The commands that made the map, first to last."""

    def after(self, command: str, inputs: list[str], options: dict[str, Any], **details: Any) -> Self:
        """This record, with one more step. Everything given must be plain JSON and free of secrets."""
        step = {"command": command, "inputs": inputs, "options": options, "version": __version__, **details}
        return replace(self, steps=(*self.steps, step))

    def command_lines(self) -> list[str]:
        """The steps, as commands for a POSIX shell, less their outputs."""
        return [command_line(step["command"], step["inputs"], step["options"]) for step in self.steps]

    def to_tags(self) -> dict[str, str]:
        tags = {
            FORMAT_TAG: FORMAT_VERSION,
            "ISOSEG_CLASSES": [asdict(item) for item in self.legend],
            "ISOSEG_STEPS": self.steps,
            "ISOSEG_MODEL": self.model,
        }
        return {name: json.dumps(value, separators=(",", ":")) for name, value in tags.items()}

    @classmethod
    def from_tags(cls, tags: dict[str, str], name: str) -> Self:
        """The record among a raster's tags; an empty one if another program made the raster."""
        if FORMAT_TAG not in tags:
            return cls()
        try:
            if int(tags[FORMAT_TAG]) <= FORMAT_VERSION:
                legend = tuple(MapClass(**item) for item in json.loads(tags["ISOSEG_CLASSES"]))
                return cls(legend, json.loads(tags["ISOSEG_MODEL"]), tuple(json.loads(tags["ISOSEG_STEPS"])))
        except KeyError, TypeError, ValueError:
            raise DataError(f"the isoseg metadata in {name} is damaged; make the map again") from None
        raise DataError(f"{name} was made by a newer isoseg; upgrade isoseg to open it")
