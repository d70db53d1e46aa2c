"""Python calls, warm, in this process."""

from functools import partial

import numpy as np
import rasterio.features
import skimage.filters.rank
import skimage.io
import skimage.segmentation
import skimage.transform
from scipy import ndimage
from sklearn.cluster import KMeans

import isoseg
from benchmarks import peers
from benchmarks.scenes import OLINDA, PHOTO, Scene, interior
from benchmarks.timing import Bench
from isoseg.postprocess import majority, median, sieve


def filters(bench: Bench) -> None:
    """The array functions, on 4 megapixels of labels or pixels."""
    pixels = interior(Scene().at(bench.folder), 2000)
    labels, band = isoseg.segment(pixels, channel_axis=0, preset="spectral", classes=12), pixels[3]
    for size in 3, 5:
        peer = partial(skimage.filters.rank.majority, labels, np.ones((size, size), bool))
        bench.compare({f"majority {size}": partial(majority, labels, size)}, {"rank.majority": peer})
    bench.compare(
        {"median 5": partial(median, labels, 5)}, {"median_filter": partial(ndimage.median_filter, labels, 5)}
    )
    for area in 10, 50:
        peer = partial(rasterio.features.sieve, labels, area, connectivity=8)
        bench.compare({f"sieve {area}": partial(sieve, labels, area)}, {"rasterio sieve": peer})
    for size in 3, 9, 31:
        ours = {f"local_std {size}": partial(isoseg.features.local_std, band, size)}
        bench.compare(ours, {"two uniform_filter": partial(_std_by_uniform_filters, band, size)})


def _std_by_uniform_filters(band: np.ndarray, size: int) -> np.ndarray:
    values = band.astype(np.float64)
    variance = ndimage.uniform_filter(values**2, size) - ndimage.uniform_filter(values, size) ** 2
    return np.sqrt(np.maximum(variance, 0))


def estimator(bench: Bench) -> None:
    """ISODATA beside KMeans, on pixels, with all cores."""
    for rows, bands, count in (1_000_000, 6, 12), (1000, 2, 8), (200_000, 200, 12), (200_000, 6, 100):
        pixels = interior(
            Scene(*((1000, 200) if bands > 6 else ())).at(bench.folder), int(np.ceil(rows**0.5))
        )
        table = np.ascontiguousarray(pixels.reshape(len(pixels), -1)[-bands:, :rows].T, np.float32)
        table = (table - table.mean(axis=0)) / table.std(axis=0)
        ours, peer = isoseg.ISODATA(count, random_state=0), KMeans(count, n_init=1, random_state=0)
        for method in "fit", "predict":
            case = f"{method}, {rows:,} x {bands}, k={count}"
            bench.compare(
                {case: partial(getattr(ours, method), table)},
                {"KMeans": partial(getattr(peer, method), table)},
            )


def segment(bench: Bench) -> None:
    """segment beside scikit-image."""
    photo = skimage.io.imread(PHOTO)
    small = photo[40:361, 60:541].copy()
    ours = {
        "segment, 481 x 321": partial(isoseg.segment, small),
        "with regions=8": partial(isoseg.segment, small, regions=8),
    }
    bench.compare(ours, {"felzenszwalb": partial(skimage.segmentation.felzenszwalb, small)})
    large = skimage.transform.resize(photo, (3000, 4000), preserve_range=True)
    large = np.clip(large + np.random.default_rng(0).normal(0, 3, large.shape), 0, 255).astype(np.uint8)
    bench.compare(
        {"segment, 4000 x 3000": partial(isoseg.segment, large)},
        {"slic": partial(skimage.segmentation.slic, large)},
    )


def interfaces(bench: Bench) -> None:
    """The same job through paths, arrays and xarray."""
    from argparse import Namespace

    import rioxarray

    for name, scene in {"sample raster": OLINDA, "full scene": Scene().at(bench.folder)}.items():
        cube, lazy = (
            rioxarray.open_rasterio(scene).load(),
            rioxarray.open_rasterio(scene, chunks={"band": -1, "y": 2048, "x": 2048}, lock=False),
        )
        settings = {"classes": 12, "preset": "landcover"}
        ours = {
            f"classify(path), {name}": partial(
                isoseg.classify, scene, bench.output, overwrite=True, **settings
            ),
            f"segment(array), {name}": partial(
                isoseg.segment, cube.data, channel_axis=0, nodata=0, **settings
            ),
            f"segment(DataArray), {name}": partial(isoseg.segment, cube, **settings),
            f"segment(Dask-backed), {name}": lambda: isoseg.segment(lazy, **settings).compute(),  # noqa: B023
        }
        job = Namespace(classes=12, clean=True, output=bench.folder / "peer.tif")
        bench.compare(ours, {"sklearn --clean": partial(peers.sklearn, scene, job)})
