"""Unsupervised land-cover classification and image segmentation with ISODATA."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `isoseg --help` imports nothing heavy. Editors read __init__.pyi.
_HOMES = {
    "ISODATA": "estimator",
    "IsosegError": "errors",
    "Model": "model",
    "assess": "api.assess",
    "classify": "api.classify",
    "clean": "api.clean",
    "fit": "api.fit",
    "info": "api.info",
    "load_features": "api.arrays",
    "name": "api.name",
    "points": "api.points",
    "polygons": "api.polygons",
    "predict": "api.predict",
    "report": "api.report",
    "segment": "api.arrays",
    "tune": "api.tune",
}
_SUBPACKAGES = ("features", "figures", "postprocess")
__all__ = [*_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"isoseg.{name}")
    if name in _HOMES:
        return getattr(import_module(f"isoseg.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'isoseg' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
