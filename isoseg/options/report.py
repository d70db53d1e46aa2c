"""The pictures of a map: its report and its preview."""

import os

from isoseg.errors import OptionError
from isoseg.options.base import Options, option
from isoseg.options.inputs import InputOptions
from isoseg.options.kinds import INPUT_FILE, OUTPUT_FILE, Kind, choice, require
from isoseg.options.outputs import OverwriteOptions
from isoseg.options.running import RunOptions

MAX_PREVIEW_SIDE = 4096


def file_ending_in(*suffixes: str) -> Kind:
    def parse(value: str) -> str:
        require(os.fsdecode(value).lower().endswith(suffixes))
        return os.fsdecode(value)

    return Kind(parse, f"a file name that ends in {' or '.join(suffixes)}", "FILE", "output")


class PreviewOptions(Options):
    section = "Output"

    preview: str | None = option(
        None, file_ending_in(".png", ".jpg", ".jpeg"), "Also draw the result, as a PNG or JPEG picture."
    )
    preview_style: str = option(
        "classes",
        choice("classes", "mean", "outlines"),
        "classes shows the map beside the scene, with a legend. mean paints each class in its mean colour, "
        "and outlines draws the borders over the picture; these two keep the picture's size, up to "
        f"{MAX_PREVIEW_SIDE:,} pixels a side.",
    )
    embedding: str = option(
        "pca",
        choice("pca", "tsne", "umap"),
        "How the report's scatter plot lays out the pixels. tsne and umap are slow; umap needs isoseg[umap].",
    )

    def check(self) -> None:
        super().check()
        if self.preview_style != "classes" and not self.preview:
            raise OptionError("`preview_style` has nothing to style; name the picture with `preview`")


class PictureOptions(PreviewOptions):
    """What a command that makes a map can draw of it."""

    section = "Output"

    report: str | None = option(
        None,
        OUTPUT_FILE,
        "Also write a web page that shows the classes and lets you name them.",
        everyday=True,
    )

    def check(self) -> None:
        super().check()
        if self.embedding != "pca" and not self.report:
            raise OptionError("`embedding` is a figure of the report; name the page with `report`")
        if getattr(self, "each", False) and (self.report or self.preview):
            raise OptionError(
                f"`{'report' if self.report else 'preview'}` names one file, so it cannot go with `each`; "
                "run isoseg report on each map afterwards"
            )


class ReportOptions(OverwriteOptions, PreviewOptions, RunOptions, InputOptions):
    section = "Input"

    map: str = option(None, INPUT_FILE, "The map that was made from the input.", everyday=True, required=True)
