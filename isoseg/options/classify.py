"""The options of fitting and labelling imagery."""

import os
from typing import Any

from isoseg.errors import OptionError
from isoseg.options.base import Options, option
from isoseg.options.cleanup import CleanupOptions
from isoseg.options.clustering import IsodataOptions
from isoseg.options.features import FeatureOptions
from isoseg.options.inputs import InputOptions
from isoseg.options.kinds import FLAG, OUTPUT_FILE, Kind, choice, integer
from isoseg.options.limits import MAX_CLASSES
from isoseg.options.outputs import MapFileOptions, OverwriteOptions
from isoseg.options.report import PictureOptions
from isoseg.options.running import RunOptions

MAX_REGION_PIXELS = 40_000_000  # Merging regions holds the whole image in memory.

_SAMPLE_SIZE = Kind(
    lambda value: "all" if value == "all" else integer(1).parse(value), "a number of pixels, or all", "N|all"
)
_MODEL = Kind(
    lambda value: value if hasattr(value, "recipe") else os.fspath(value),
    "a Model or its path",
    "FILE",
    "input",
)


class SampleOptions(Options):
    section = "Fit"

    sample: int | str | None = option(
        None,
        _SAMPLE_SIZE,
        "Pixels to fit on, or all. Default: the preset's, or else up to 262,144, spread over the scene.",
    )
    downsample: int | None = option(
        None, integer(1, metavar="STEP"), "Fit on every STEP-th row and column. The map keeps every pixel."
    )

    def check(self) -> None:
        super().check()
        if self.sample and self.downsample:
            raise OptionError("`sample` and `downsample` both choose the pixels to fit on; give only one")


class FinishOptions(CleanupOptions):
    """What is done to a scene's labels once each pixel has one."""

    section = "Clean-up"

    regions: int | None = option(
        None, integer(1, MAX_CLASSES), "Merge the result into this many connected regions, as for a photo."
    )


class ClusterOptions(SampleOptions, IsodataOptions, FeatureOptions):
    """Everything that decides the clusters, given the pixels."""


class ModelOptions(FinishOptions, ClusterOptions):
    """Everything that decides a model, given the pixels."""

    section = "Fit"

    labelling: str = option(
        "nearest",
        choice("nearest", "likelihood"),
        "Give each pixel the nearest class under the metric, or the one of greatest Gaussian likelihood.",
    )

    def check(self) -> None:
        super().check()
        most = self.classes[-1] if isinstance(self.classes, tuple) else self.classes
        if isinstance(most, int) and most > MAX_CLASSES:
            raise OptionError(f"`classes` can be at most {MAX_CLASSES}, as many as a map holds, not {most}")


class SceneOptions(RunOptions, InputOptions):
    """What any command that reads imagery takes."""


class EachOptions(Options):
    section = "Input"

    each: bool = option(
        False,
        FLAG,
        "The inputs are separate scenes that share one model, and maps go into the output folder. "
        "Otherwise several inputs are layers of one scene.",
    )


class LabelFileOptions(PictureOptions, MapFileOptions, EachOptions):
    """The files that labelling a scene can write beside its map."""

    section = "Output"

    confidence: str | None = option(
        None, OUTPUT_FILE, "Also write a GeoTIFF of how clearly each pixel belongs to its class, 0 to 100."
    )

    def check(self) -> None:
        super().check()
        if self.each and self.confidence:
            raise OptionError(
                "`confidence` names one file, so it cannot go with `each`; predict scene by scene"
            )


class FitOptions(OverwriteOptions, EachOptions, SceneOptions, ModelOptions):
    pass


class ClassifyOptions(LabelFileOptions, SceneOptions, ModelOptions):
    save_model: str | None = option(
        None, OUTPUT_FILE, "Also save the model, to label other scenes alike.", everyday=True
    )


class PredictOptions(LabelFileOptions, SceneOptions, FinishOptions):
    section = "Input"

    model: Any = option(None, _MODEL, "The saved model to apply.", everyday=True, required=True)
    range_check: bool = option(True, FLAG, "Refuse a scene whose values are unlike those of the model's.")


class SegmentOptions(SceneOptions, ModelOptions):
    pass


class LoadFeaturesOptions(SceneOptions, FeatureOptions):
    pass


class CleanOptions(MapFileOptions, RunOptions, CleanupOptions):
    pass


class InfoOptions(SceneOptions):
    pass
