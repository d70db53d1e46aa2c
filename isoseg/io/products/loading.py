"""Opening a product's files as rasters, whether it is given whole or band by band."""

import logging
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from isoseg.io import grids
from isoseg.io.products.filenames import IMAGERY, band_file, suffix
from isoseg.io.products.finding import find_scene, products_with, some, surroundings
from isoseg.io.products.folders import Folder
from isoseg.io.products.outlines import CloudOutlines
from isoseg.io.products.product import Description, Product
from isoseg.io.read.assembly import QualityBand, Source
from isoseg.io.read.files import FileRaster
from isoseg.io.read.raster import Channel, Raster
from isoseg.io.read.rasters import as_imagery, open_stored
from isoseg.options.inputs import InputOptions

log = logging.getLogger(__name__)

_BY_PRODUCTS = re.compile(
    r"(?<![a-z])(AOT|WVP|TCI|PVI|[SV][AZ]A|visual|thumbnail|preview)(?![a-z])", re.IGNORECASE
)


def load_whole(path: Path, name: str, options: InputOptions) -> Source:
    """A folder, an archive or a metadata file."""
    folder, found = find_scene(path, name, options.subdataset)
    if isinstance(found, str):
        inner = None if options.subdataset in (found, posixpath.basename(found)) else options.subdataset
        stored = open_stored(folder.source(found), str(Path(name, found)), inner)
        return Source([as_imagery(raster, options) for raster in stored], files=[folder.file(found)])
    rasters = [_load_band(folder, found, member, options) for member in found.reflectance]
    log.info(f"{name}: using {', '.join(map(posixpath.basename, found.reflectance))}")
    if found.metadata and found.missing and not options.bands:
        log.warning(f"{name} has no file for {', '.join(found.missing)}, so the other bands are used")
    if all(channel.scale == 1 and channel.dtype.kind != "f" for one in rasters for channel in one.channels):
        log.warning(f"{name} has no metadata that gives a scale, so its values are left unscaled")
    if options.quality_mask and not found.quality:
        log.warning(f"{name} has no quality band, so cloud and shadow are not masked")
    return _with_quality(Source(rasters), folder, found, rasters, options)


class BandFiles:
    """What the products around them say of files that are given one by one, as by a shell's wildcard.

    They keep their order. A quality band is applied only if it is among them; it then shows that
    the product was meant as a whole, so its files that are not reflectance are left out.
    """

    def __init__(self, paths: Sequence[Path], options: InputOptions) -> None:
        self._options = options
        self._bands: dict[Path, tuple[Folder, Product, str]] = {}
        self._loaded: dict[Path, Raster] = {}
        self._products: list[tuple[Folder, Product, bool]] = []
        self.left_out: set[Path] = set()
        for parent in dict.fromkeys(path.parent for path in paths if band_file(path.name) and path.is_file()):
            folder = surroundings(parent, deep=False)
            inside = (path for path in paths if path.is_relative_to(folder.root))
            given = {path.relative_to(folder.root).as_posix(): path for path in inside}
            if self._bands.keys().isdisjoint(given.values()):
                for product in products_with(folder, given):
                    self._adopt(folder, product, given)

    def _adopt(self, folder: Folder, product: Product, given: dict[str, Path]) -> None:
        members = [member for member in product.assets if member in given]
        if len(members) == 1 and not product.metadata and not product.assets[members[0]][0].common_name:
            return  # plot_b2.tif need not be a band at all.
        self._bands |= {given[member]: (folder, product, member) for member in members}
        whole = product.quality is not None and product.quality[0] in given
        self._products.append((folder, product, whole))
        if whole:
            self.left_out |= {path for member, path in given.items() if _is_by_product(member, product)}

    def load(self, path: Path) -> Raster | None:
        """None if the file is no band of a product."""
        if path in self._bands and path not in self._loaded:
            self._loaded[path] = _load_band(*self._bands[path], self._options)
        return self._loaded.get(path)

    def finish(self, source: Source) -> None:
        """Add the quality bands and metadata files of the bands that were loaded."""
        source.files += map(str, self.left_out)
        applied = {
            folder.root / product.quality[0] for folder, product, _ in self._products if product.quality
        }
        if unused := sorted(path.name for path in self.left_out - applied):
            log.warning(f"left out, as not reflectance bands: {some(unused)}")
        for folder, product, whole in self._products:
            rasters = [raster for path, raster in self._loaded.items() if self._bands[path][1] is product]
            if rasters and whole:
                _with_quality(source, folder, product, rasters, self._options)
                continue
            source.files += map(folder.file, product.metadata)
            if rasters and product.quality and self._options.quality_mask and not source.quality:
                quality = posixpath.basename(product.quality[0])
                log.warning(f"cloud is not masked; to mask it, give {quality} too, or the whole folder")


def _is_by_product(member: str, product: Product) -> bool:
    if member in product.assets:
        return member not in product.reflectance
    name = posixpath.basename(member)
    return (
        (product.quality is not None and member == product.quality[0])
        or name.startswith(product.label)
        or suffix(member) not in IMAGERY
        or _BY_PRODUCTS.search(name) is not None
    )


def _load_band(folder: Folder, product: Product, member: str, options: InputOptions) -> Raster:
    stored, *_ = open_stored(folder.source(member), str(folder.root / member), options.subdataset)
    descriptions = product.assets[member]
    if len(descriptions) == len(stored.channels):  # Or else its name only happens to look like a band's.
        stored = stored.with_channels(map(_described, stored.channels, descriptions, strict=True))
    return as_imagery(stored, options)


def _described(channel: Channel, description: Description) -> Channel:
    channel = replace(channel, name=description.name, common_name=description.common_name, alpha=False)
    # Products come as integers, so floats have been converted since, and their scale with them.
    if description.scale is not None and channel.dtype.kind != "f":
        channel = replace(channel, scale=description.scale, offset=description.offset)
    return channel if channel.nodata is not None else replace(channel, nodata=description.nodata)


def _with_quality(
    source: Source, folder: Folder, product: Product, bands: list[Raster], options: InputOptions
) -> Source:
    source.files += map(folder.file, [*product.metadata, *product.assets])
    if product.quality is None:
        return source
    member, quality = product.quality
    source.files.append(folder.file(member))
    if options.quality_mask:
        name = str(folder.root / member)
        raster: Raster
        if suffix(member) == ".gml":
            raster = CloudOutlines(name, folder.read(member), grids.finest([band.grid for band in bands]))
        else:
            raster = FileRaster(folder.source(member), name)
        if options.crs:
            raster = raster.with_crs(bands[0].grid.crs)
        channels = range(min(quality.channels, len(raster.channels)))
        source.quality.append(QualityBand(raster, channels, quality.rule, bands))
    return source
