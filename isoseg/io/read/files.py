"""A raster that GDAL reads."""

import math
import os
import zlib
from collections.abc import Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags

from isoseg.allocator import resident
from isoseg.errors import DataError, FileError
from isoseg.io.read.blocks import DeflateBlocks, shortcut_is_ready
from isoseg.io.read.checks import check_storage
from isoseg.io.read.handles import GDAL_ERRORS, Handles, described_as_vrt, open_failure, read_failure
from isoseg.io.read.names import gdal_name, is_path, local_file
from isoseg.io.read.raster import RGB, Block, Channel, Raster, check_size
from isoseg.io.redaction import redact
from isoseg.io.scene import Grid
from isoseg.tiles import Window


class FileRaster(Raster):
    """A file, URL or GDAL name, as stored. A container of `subdatasets` may have no channels."""

    def __init__(self, source: str, name: str | None = None) -> None:
        self.name = redact(name or source)
        self.path = gdal_name(source)
        self._handles = Handles(self.path)
        try:
            with self._handles.environment():
                self._describe(self._handles.get())
        except GDAL_ERRORS as error:
            raise open_failure(self.name, self.path, error) from None
        except UnicodeError:
            raise FileError(
                f"the name or metadata of {self.name} is not UTF-8 text; rename or resave it"
            ) from None

        self._handles.release_if_crowded()

    def _describe(self, dataset: Any) -> None:
        check_size(self.name, dataset.shape, dataset.count)
        if any("complex" in dtype for dtype in dataset.dtypes):
            raise DataError(f"{self.name} holds complex numbers; convert them to amplitude first")
        self.driver: str = dataset.driver
        self.grid = _grid(dataset)
        listed = dataset.tags(ns="SUBDATASETS")
        self.subdatasets = tuple(name for key, name in listed.items() if key.endswith("_NAME"))
        if not dataset.count:
            self.channels = ()
            return
        self.block_shape = dataset.block_shapes[0]
        self._masks = [set(flags) for flags in dataset.mask_flag_enums]
        self.channels = _channels(dataset, self._masks)
        self.palette = _palette(dataset)
        # Only a local GeoTIFF reads with no regard to the settings, which are slow to apply.
        self._plain = self.random_access = self.driver == "GTiff" and is_path(self.path)
        self._has_predictor = "PREDICTOR" in dataset.tags(ns="IMAGE_STRUCTURE")
        check_storage(self.name, dataset)

    def tags(self) -> dict[str, str]:
        with self._handles.environment():
            return self._handles.get().tags()

    def with_nodata(self, nodata: float) -> Self:
        changed = super().with_nodata(nodata)
        changed._masks = [{MaskFlags.nodata} if MaskFlags.nodata in flags else flags for flags in self._masks]
        return changed

    def read(self, window: Window, indexes: Sequence[int]) -> Block:
        span = (window.top, window.bottom), (window.left, window.right)
        try:
            with nullcontext() if self._plain else self._handles.environment():
                dataset = self._handles.get(tiff_pixels_only=self._plain)
                blocks = self._blocks if shortcut_is_ready() else None
                values = blocks.read(dataset, window, indexes) if blocks else None
                if values is None:
                    values = self._values(dataset, span, indexes)
                return Block(values, self._hidden(dataset, span, indexes))
        except (*GDAL_ERRORS, OSError, zlib.error) as error:
            raise read_failure(self.name, self.path, error) from None
        finally:
            self._handles.release_if_crowded()

    @cached_property
    def _blocks(self) -> DeflateBlocks | None:
        return DeflateBlocks.of(self.path) if self._plain and self._has_predictor else None

    def _values(self, dataset: Any, span: Any, indexes: Sequence[int]) -> np.ndarray:
        if len({self.channels[index].dtype for index in indexes}) > 1:
            return np.stack([dataset.read(index + 1, window=span) for index in indexes])
        values = resident(
            (len(indexes), *(stop - start for start, stop in span)), self.channels[indexes[0]].dtype
        )
        return dataset.read([index + 1 for index in indexes], window=span, out=values)

    def _hidden(self, dataset: Any, span: Any, indexes: Sequence[int]) -> np.ndarray | None:
        if not any(_is_stored_mask(self._masks[index]) for index in indexes):
            return None
        if MaskFlags.per_dataset in self._masks[indexes[0]]:
            indexes = indexes[:1]
        masks = dataset.read_masks([index + 1 for index in indexes], window=span)
        return None if masks.all() else masks == 0

    def files(self) -> tuple[str, ...]:
        listed = dict.fromkeys([self.path, *_listed_files(self._handles)])
        pending = list(listed)[1:]
        while pending:
            if (source := pending.pop()).lower().endswith(".vrt") and is_path(source):
                with suppress(*GDAL_ERRORS), closing(Handles(source)) as nested:  # Reading will tell.
                    pending += [file for file in _listed_files(nested) if file not in listed]
                listed |= dict.fromkeys(pending)
        return tuple(dict.fromkeys(filter(None, map(local_file, listed))))

    def close(self) -> None:
        self._handles.close()


def _listed_files(handles: Handles) -> list[str]:
    with handles.environment():
        listed = handles.get().files
    handles.release_if_crowded()
    return [os.path.normpath(file) if is_path(file) else file for file in listed]


def _is_stored_mask(flags: set[MaskFlags]) -> bool:
    """Masks that GDAL derives from one band's nodata or from alpha are quicker to derive ourselves."""
    return flags != {MaskFlags.nodata} and not flags & {MaskFlags.all_valid, MaskFlags.alpha}


def _grid(dataset: Any) -> Grid:
    gcps, gcp_crs = dataset.gcps
    transform = dataset.transform
    usable = (
        transform[:6] != (1, 0, 0, 0, 1, 0) and transform.determinant and all(map(math.isfinite, transform))
    )
    if usable and dataset.count and not dataset.crs and dataset.driver != "GTiff":
        # Where a driver, such as PNM's, has no transform to give, rasterio hands on uninitialised memory.
        usable = described_as_vrt(dataset).find("GeoTransform") is not None
    try:
        rpcs = dataset.rpcs
    except KeyError, ValueError:  # An incomplete set places nothing.
        rpcs = None
    return Grid(dataset.shape, transform if usable else None, dataset.crs or None, tuple(gcps), gcp_crs, rpcs)


def _channels(dataset: Any, masks: list[set[MaskFlags]]) -> tuple[Channel, ...]:
    colours = [colour.name for colour in dataset.colorinterp]
    # GDAL tags any TIFF of three or four byte bands as RGB, whatever they hold. Such colours are
    # a hint, too weak to name bands by; beside a fourth band of data they are not even that.
    by_default = dataset.driver in ("GTiff", "VRT") and tuple(colours[:3]) == RGB
    hinted = not by_default or colours[3:] in ([], ["alpha"])
    channels = []
    for dtype, description, colour, scale, offset, nodata, flags in zip(
        dataset.dtypes,
        _descriptions(dataset),
        colours,
        dataset.scales,
        dataset.offsets,
        dataset.nodatavals,
        masks,
        strict=True,
    ):
        # A stored mask overrules the tag where that may be a true value, or one part of a colour.
        if _is_stored_mask(flags) and (dtype == "uint8" or MaskFlags.nodata in flags):
            nodata = None
        if not (scale and math.isfinite(scale + offset)):
            scale, offset = 1.0, 0.0
        channel = Channel(np.dtype(dtype), scale=scale, offset=offset, nodata=nodata, alpha=colour == "alpha")
        if hinted and colour in (*RGB, "nir", "coastal", "rededge", "pan"):
            channel = replace(channel, name=None if by_default else colour, common_name=colour)
        channels.append(channel.named(description))
    return tuple(channels)


def _descriptions(dataset: Any) -> Sequence[str | None]:
    try:
        return dataset.descriptions
    except UnicodeDecodeError:  # As in an ENVI header from Windows; the pixels are no worse for it.
        return [None] * dataset.count


def _palette(dataset: Any) -> np.ndarray | None:
    """(entries, 4) RGBA, if the raster is a picture of indexed colours."""
    first, *others = dataset.colorinterp
    if first is not ColorInterp.palette or others not in ([], [ColorInterp.alpha]):
        return None
    try:
        entries = dataset.colormap(1)
    except ValueError:  # Tagged as paletted, but without a palette.
        return None
    indexed = entries and np.dtype(dataset.dtypes[0]).kind in "iu"
    return np.array(list(entries.values())).astype(np.uint8) if indexed else None
