"""ISODATA on plain arrays."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that reading a model's history does not import Numba.
_HOMES = {
    "Clustering": "result",
    "Event": "history",
    "Iteration": "history",
    "Labeller": "labelling",
    "class_covariances": "driver",
    "history_from_json": "history",
    "history_to_json": "history",
    "isodata": "driver",
    "nearest": "labelling",
}
__all__ = [*_HOMES]

if TYPE_CHECKING:
    from isoseg.core.driver import class_covariances as class_covariances
    from isoseg.core.driver import isodata as isodata
    from isoseg.core.history import Event as Event
    from isoseg.core.history import Iteration as Iteration
    from isoseg.core.history import history_from_json as history_from_json
    from isoseg.core.history import history_to_json as history_to_json
    from isoseg.core.labelling import Labeller as Labeller
    from isoseg.core.labelling import nearest as nearest
    from isoseg.core.result import Clustering as Clustering


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
