"""Finding the product that a folder, an archive, a metadata file or a band file belongs to."""

import posixpath
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from isoseg.errors import DataError
from isoseg.io.products.filenames import IMAGERY, PICTURES, suffix
from isoseg.io.products.folders import Folder, archive, directory, is_archive
from isoseg.io.products.named import MTD, MTL, named_products
from isoseg.io.products.product import Product
from isoseg.io.products.stac import stac_product

_SAFE_DEPTH = 5  # GRANULE/<granule>/IMG_DATA/R10m lies this far below the product's metadata.
_MOST_ITEMS = 200


def holds_product(path: Path) -> bool:
    """Whether this is for `find_scene`, rather than a dataset that GDAL opens itself."""
    if path.is_dir():
        return not any((path / mark).exists() for mark in ("hdr.adf", ".zarray", ".zgroup", "zarr.json"))
    return is_archive(path) or (_is_metadata(path.name) and path.is_file())


def _is_metadata(name: str) -> bool:
    safe = name in ("manifest.safe", "MTD_TL.xml") or MTD.search(name)
    return bool(safe or MTL.search(name) or name.lower().endswith(".json"))


def surroundings(path: Path, deep: bool) -> Folder:
    """The folder `path`, or the whole of the .SAFE that it lies in."""
    if path.name == "GRANULE" or "GRANULE" in (parent.name for parent in path.parents[:3]):
        for root in path.parents[:_SAFE_DEPTH]:
            if (root / "GRANULE").is_dir():
                return directory(root)
    return directory(path) if deep else directory(path, depth=0)


def find_scene(path: Path, name: str, member: str | None) -> tuple[Folder, Product | str]:
    """The one product at `path`, or else its one raster, or the raster called `member`."""
    if is_archive(path):
        folder = archive(path, name)
        wanted = list(folder.members)
    else:
        place = path if path.is_dir() else path.parent
        is_landsat = MTL.search(path.name)
        folder = surroundings(place, deep=not is_landsat and path.suffix.lower() != ".json")
        prefix = "" if place == folder.root else f"{place.relative_to(folder.root).as_posix()}/"
        own = [found for found in folder.members if is_landsat and found.startswith(MTL.sub("", path.name))]
        wanted = own if len(own) > 3 else [found for found in folder.members if found.startswith(prefix)]
        if path.is_file() and path.suffix.lower() == ".json" and not is_landsat:
            return folder, _item(folder, prefix + path.name, name)
    rasters = _rasters(wanted)
    if chosen := [raster for raster in rasters if member in (raster, posixpath.basename(raster))]:
        return folder, chosen[0]

    products = [product for product in products_with(folder, set(wanted)) if product.reflectance]
    # A lone file whose name ends like a band's is no scene beside a real one.
    stacks = [product for product in products if len(product.assets) > 1]
    products = stacks or [product for product in products if product.metadata]
    if len(products) == 1:
        unwanted = set(folder.members).difference(wanted)
        assets = {file: bands for file, bands in products[0].assets.items() if file not in unwanted}
        return folder, replace(products[0], assets=assets)
    if products:
        raise DataError(
            f"{name} holds {len(products)} scenes ({some([product.label for product in products])}); "
            "give the folder or metadata file of one, or of several with `each`"
        )
    if len(rasters) == 1:
        return folder, rasters[0]
    if not rasters:
        raise DataError(f"{name} holds no raster or satellite product; give an image, or unpack it first")
    raise DataError(
        f"{name} holds {len(rasters)} rasters that are not named as bands ({some(rasters)}); "
        "choose one with `subdataset`, or give the files themselves, as layers or with `each`"
    )


def products_with(folder: Folder, wanted: Collection[str]) -> list[Product]:
    """The provider's own metadata is trusted first, then a STAC item, then bare file names."""
    named = named_products(folder, wanted)
    products = [product for product in named if product.metadata]
    candidates = [member for member in folder.members if suffix(member) == ".json" and not MTL.search(member)]
    if named and len(products) == len(named):
        return products
    items = filter(None, (stac_product(folder, member) for member in candidates[:_MOST_ITEMS]))
    for product in (*items, *named):
        taken = {file for known in products for file in known.assets}
        relevant = any(file in wanted or file not in folder.members for file in product.assets)
        if relevant and taken.isdisjoint(product.assets):
            products.append(product)
    return products


def _item(folder: Folder, member: str, name: str) -> Product:
    product = stac_product(folder, member)
    if product is None:
        raise DataError(
            f"{name} is not a STAC item, nor in a raster format; give an image or a product folder"
        )
    if not product.reflectance:
        raise DataError(f"none of the bands of {name} is on this computer; download its assets beside it")
    return next((better for better in named_products(folder, product.assets) if better.metadata), product)


def _rasters(members: Collection[str]) -> list[str]:
    """Pictures beside imagery are its previews."""
    headers = {member.lower().removesuffix(".hdr") for member in members if suffix(member) == ".hdr"}
    imagery = [member for member in members if suffix(member) in IMAGERY or member.lower() in headers]
    return imagery or [member for member in members if suffix(member) in PICTURES]


def some(names: list[str]) -> str:
    return ", ".join(names[:4]) + (", ..." if len(names) > 4 else "")
