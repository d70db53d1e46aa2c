"""ISODATA on plain arrays."""

from isoseg.core.driver import class_covariances, isodata
from isoseg.core.history import Event, Iteration, history_from_json, history_to_json
from isoseg.core.labelling import Labeller, nearest
from isoseg.core.result import Clustering

__all__ = [
    "Clustering",
    "Event",
    "Iteration",
    "Labeller",
    "class_covariances",
    "history_from_json",
    "history_to_json",
    "isodata",
    "nearest",
]
