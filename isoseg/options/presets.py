"""Named sets of options. A preset fills in only what the user left out."""

from dataclasses import replace
from typing import Any

from isoseg.options.base import Options

DEFAULT_PRESET = "landcover"

_PLAIN_BANDS: dict[str, Any] = {
    "texture": (),
    "clip": 0,
    "transform": "none",
    "scaling": "none",
    "pca": 0,
    "whiten": 0,
    "taper": 0,
    "denoise": 0,
    "energy": 0,
    "position": 0,
}
_SPECTRAL: dict[str, Any] = {
    **_PLAIN_BANDS,
    "scaling": "z-score",
    "classes": (4, 20),
    "smooth": 0,
    "smooth_method": "majority",
    "min_area": 0,
}

PRESETS: dict[str, dict[str, Any]] = {
    "landcover": {
        **_SPECTRAL,
        "transform": "log",
        "pca": "auto",
        "whiten": 0.3,
        "taper": 1.0,
        "denoise": 19,  # With the features this smooth, smoothing the labels as well gains nothing.
        "min_area": 3,
    },
    "spectral": _SPECTRAL,
    "photo": {
        **_SPECTRAL,
        "transform": "lab",
        "pca": "auto",
        "sample": 8192,
        "classes": (4, 12),
        "smooth": 5,
        "min_area": 50,
    },
    "texture": {**_SPECTRAL, "pca": "auto", "energy": 49, "classes": (2, 4), "smooth": 15, "min_area": 1000},
}
# Regions are told apart by their mixes of classes, which cleaning up would blur.
_PHOTO_REGIONS: dict[str, Any] = {"classes": 12, "smooth": 0, "min_area": 0}


def resolve[Group: Options](options: Group) -> Group:
    """Fill in each option that is None from the preset."""
    name = getattr(options, "preset", None) or DEFAULT_PRESET
    defaults = PRESETS[name] | {"preset": name}
    if name == "photo" and getattr(options, "regions", None):
        defaults |= _PHOTO_REGIONS
    if getattr(options, "downsample", None):
        defaults.pop("sample", None)
    if getattr(options, "algorithm", None) == "classic":
        defaults |= _PLAIN_BANDS  # Its thresholds are given in the bands' own units.
    missing = {key for key in options.specs() if getattr(options, key) is None}
    return replace(options, **{key: defaults[key] for key in missing & defaults.keys()})
