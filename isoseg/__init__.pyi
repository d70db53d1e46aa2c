# Written by scripts/generate.py; edit the definitions in isoseg/options and isoseg/api.
from os import PathLike
from typing import Any, Literal

import isoseg.analysis.assessment
import isoseg.analysis.layers
import isoseg.analysis.named_map
import isoseg.analysis.tuning
import isoseg.api.info
import isoseg.model
import isoseg.results
import numpy
from isoseg.estimator import ISODATA as ISODATA
from isoseg.errors import IsosegError as IsosegError
from isoseg.model import Model as Model
from isoseg import features as features
from isoseg import figures as figures
from isoseg import postprocess as postprocess

__version__: str

def assess(
    source: Any,
    *,
    field: Any = None,
    reference_names: Any = None,
    reference_crs: Any = None,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    reference: Any,
    match: Literal['names', 'values', 'vote'] | None = None,
    probability_sample: bool = False,
    keep_used: bool = False,
    seed: int | None = 0,
) -> isoseg.analysis.assessment.Assessment:
    """Score any integer label raster against `reference`: labelled points, polygons or a raster.

    Places that named the map are left out. A map without names is named on half of the reference and
    scored on the other half. A probability sample also gives areas with confidence intervals."""

def classify(
    source: Any,
    output: str | PathLike[str] | None,
    *,
    preset: Literal['landcover', 'spectral', 'photo', 'texture'] | None = None,
    texture: Any = None,
    texture_per_band: bool = False,
    index: Any = (),
    fill_gaps: bool = False,
    clip: float | None = None,
    transform: Literal['none', 'log', 'box-cox', 'yeo-johnson', 'lab'] | None = None,
    scaling: Literal['z-score', 'robust', 'none'] | None = None,
    weights: Any = (),
    pca: Any = None,
    whiten: float | None = None,
    taper: float | None = None,
    denoise: int | None = None,
    energy: int | None = None,
    position: float | None = None,
    classes: Any = None,
    algorithm: Literal['guarded', 'classic'] | None = 'guarded',
    init: Any = 'k-means++',
    initial_clusters: int | None = None,
    n_init: int | None = 1,
    min_cluster_size: float | None = None,
    split_std: Any = None,
    split_offset: float | None = 0.5,
    merge_distance: float | None = None,
    max_merges: int | None = None,
    max_iter: int | None = None,
    tol: float | None = 1e-05,
    metric: Literal['euclidean', 'mahalanobis'] | None = 'euclidean',
    seed: int | None = 0,
    sample: Any = None,
    downsample: int | None = None,
    smooth: int | None = None,
    smooth_method: Literal['majority', 'median', 'guided'] | None = None,
    min_area: Any = None,
    connectivity: Any = 8,
    regions: int | None = None,
    labelling: Literal['nearest', 'likelihood'] | None = 'nearest',
    bands: Any = None,
    aoi: Any = None,
    mask: Any = None,
    nodata: float | None = None,
    subdataset: Any = None,
    crs: Any = None,
    quality_mask: bool = True,
    guess: bool = True,
    each: bool = False,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    scheduler: Any = None,
    overwrite: bool = False,
    cog: bool = False,
    co: Any = (),
    preview: str | PathLike[str] | None = None,
    preview_style: Literal['classes', 'mean', 'outlines'] | None = 'classes',
    embedding: Literal['pca', 'tsne', 'umap'] | None = 'pca',
    report: str | PathLike[str] | None = None,
    confidence: str | PathLike[str] | None = None,
    save_model: str | PathLike[str] | None = None,
) -> isoseg.results.MapResult | Any:
    """Find the classes in a scene, and write their map to `output`.

    `source` is a raster, a product folder, an archive or a URL, or a list of layers. With
    `each=True` the list holds separate scenes, and `output` is a folder."""

def clean(
    source: Any,
    output: str | PathLike[str] | None,
    *,
    smooth: int | None = None,
    smooth_method: Literal['majority', 'median', 'guided'] | None = None,
    min_area: Any = None,
    connectivity: Any = 8,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    scheduler: Any = None,
    overwrite: bool = False,
    cog: bool = False,
    co: Any = (),
) -> isoseg.results.MapResult:
    """Smooth and sieve any integer label raster, keeping its type, values, nodata, palette and names.

    With neither `smooth` nor `min_area`, it applies a 3 x 3 majority and a 10-pixel sieve."""

def fit(
    source: Any,
    output: str | PathLike[str] | None = None,
    *,
    preset: Literal['landcover', 'spectral', 'photo', 'texture'] | None = None,
    texture: Any = None,
    texture_per_band: bool = False,
    index: Any = (),
    fill_gaps: bool = False,
    clip: float | None = None,
    transform: Literal['none', 'log', 'box-cox', 'yeo-johnson', 'lab'] | None = None,
    scaling: Literal['z-score', 'robust', 'none'] | None = None,
    weights: Any = (),
    pca: Any = None,
    whiten: float | None = None,
    taper: float | None = None,
    denoise: int | None = None,
    energy: int | None = None,
    position: float | None = None,
    classes: Any = None,
    algorithm: Literal['guarded', 'classic'] | None = 'guarded',
    init: Any = 'k-means++',
    initial_clusters: int | None = None,
    n_init: int | None = 1,
    min_cluster_size: float | None = None,
    split_std: Any = None,
    split_offset: float | None = 0.5,
    merge_distance: float | None = None,
    max_merges: int | None = None,
    max_iter: int | None = None,
    tol: float | None = 1e-05,
    metric: Literal['euclidean', 'mahalanobis'] | None = 'euclidean',
    seed: int | None = 0,
    sample: Any = None,
    downsample: int | None = None,
    smooth: int | None = None,
    smooth_method: Literal['majority', 'median', 'guided'] | None = None,
    min_area: Any = None,
    connectivity: Any = 8,
    regions: int | None = None,
    labelling: Literal['nearest', 'likelihood'] | None = 'nearest',
    bands: Any = None,
    aoi: Any = None,
    mask: Any = None,
    nodata: float | None = None,
    subdataset: Any = None,
    crs: Any = None,
    quality_mask: bool = True,
    guess: bool = True,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    scheduler: Any = None,
    each: bool = False,
    overwrite: bool = False,
) -> isoseg.model.Model:
    """Find the classes in a scene without mapping them. The model is also saved to `output`, if given."""

def info(
    source: Any,
    *,
    bands: Any = None,
    aoi: Any = None,
    mask: Any = None,
    nodata: float | None = None,
    subdataset: Any = None,
    crs: Any = None,
    quality_mask: bool = True,
    guess: bool = True,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    scheduler: Any = None,
) -> isoseg.api.info.Description:
    """Describe a model, a map, or what `classify` would use of a scene: its bands, grid and masks."""

def load_features(
    source: Any,
    *,
    preset: Literal['landcover', 'spectral', 'photo', 'texture'] | None = None,
    texture: Any = None,
    texture_per_band: bool = False,
    index: Any = (),
    fill_gaps: bool = False,
    clip: float | None = None,
    transform: Literal['none', 'log', 'box-cox', 'yeo-johnson', 'lab'] | None = None,
    scaling: Literal['z-score', 'robust', 'none'] | None = None,
    weights: Any = (),
    pca: Any = None,
    whiten: float | None = None,
    taper: float | None = None,
    denoise: int | None = None,
    energy: int | None = None,
    position: float | None = None,
    bands: Any = None,
    aoi: Any = None,
    mask: Any = None,
    nodata: float | None = None,
    subdataset: Any = None,
    crs: Any = None,
    quality_mask: bool = True,
    guess: bool = True,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    scheduler: Any = None,
) -> tuple[numpy.ndarray, list[str], numpy.ndarray]:
    """The features that `classify` would cluster, for every valid pixel.

    Returns the (pixels, features) float32 table, in row order; the features' names; and the
    (rows, cols) mask of valid pixels, so that `labels[valid] = ...` puts a result back on the grid."""

def name(
    source: Any,
    output: str | PathLike[str] | None,
    *,
    field: Any = None,
    reference_names: Any = None,
    reference_crs: Any = None,
    smooth: int | None = None,
    smooth_method: Literal['majority', 'median', 'guided'] | None = None,
    min_area: Any = None,
    connectivity: Any = 8,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    scheduler: Any = None,
    overwrite: bool = False,
    cog: bool = False,
    co: Any = (),
    table: Any = None,
    reference: Any = None,
    save_model: str | PathLike[str] | None = None,
) -> isoseg.analysis.named_map.NamedMap:
    """Name the classes of any integer label raster. Classes with equal names merge.

    `table` is a CSV file, or a dict such as {1: "water", 2: ("forest", "#228b22")}. With `reference`,
    each class takes the label that falls in it most often. With neither, the map's own names
    are used. Nothing is cleaned unless that is asked for."""

def points(
    source: Any,
    output: str | PathLike[str] | None,
    *,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    overwrite: bool = False,
    per_class: int | None = None,
    random: bool = False,
    total: int | None = None,
    seed: int | None = 0,
) -> isoseg.analysis.layers.Layer:
    """Write points in each class of a map, with an empty field `class` for their labels.

    By default they are typical ones, for `name`. With `random=True` they are a sample for `assess`."""

def polygons(
    source: Any,
    output: str | PathLike[str] | None,
    *,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    overwrite: bool = False,
    only: Any = (),
) -> isoseg.analysis.layers.Layer:
    """Write each patch of any integer label raster as a polygon, with its class, name and area."""

def predict(
    source: Any,
    output: str | PathLike[str] | None = None,
    *,
    smooth: int | None = None,
    smooth_method: Literal['majority', 'median', 'guided'] | None = None,
    min_area: Any = None,
    connectivity: Any = 8,
    regions: int | None = None,
    bands: Any = None,
    aoi: Any = None,
    mask: Any = None,
    nodata: float | None = None,
    subdataset: Any = None,
    crs: Any = None,
    quality_mask: bool = True,
    guess: bool = True,
    each: bool = False,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    scheduler: Any = None,
    overwrite: bool = False,
    cog: bool = False,
    co: Any = (),
    preview: str | PathLike[str] | None = None,
    preview_style: Literal['classes', 'mean', 'outlines'] | None = 'classes',
    embedding: Literal['pca', 'tsne', 'umap'] | None = 'pca',
    report: str | PathLike[str] | None = None,
    confidence: str | PathLike[str] | None = None,
    model: Any,
    range_check: bool = True,
) -> Any:
    """Label a scene with `model`, a Model or the path of one. Clean-up options replace the model's.

    Returns what `classify` does; or, for an xarray input and no `output`, the labels as a DataArray."""

def report(
    source: Any,
    output: str | PathLike[str] | None = None,
    *,
    bands: Any = None,
    aoi: Any = None,
    mask: Any = None,
    nodata: float | None = None,
    subdataset: Any = None,
    crs: Any = None,
    quality_mask: bool = True,
    guess: bool = True,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    scheduler: Any = None,
    preview: str | PathLike[str] | None = None,
    preview_style: Literal['classes', 'mean', 'outlines'] | None = 'classes',
    embedding: Literal['pca', 'tsne', 'umap'] | None = 'pca',
    overwrite: bool = False,
    map: Any,
) -> Any:
    """Write a web page to `output` that shows `map` over `source`, the scene that it was made from.

    The bands and the area are those of the map. Another program's map is shown with all bands."""

def segment(
    image: Any,
    *,
    channel_axis: Any = -1,
    preset: Literal['landcover', 'spectral', 'photo', 'texture'] | None = None,
    texture: Any = None,
    texture_per_band: bool = False,
    index: Any = (),
    fill_gaps: bool = False,
    clip: float | None = None,
    transform: Literal['none', 'log', 'box-cox', 'yeo-johnson', 'lab'] | None = None,
    scaling: Literal['z-score', 'robust', 'none'] | None = None,
    weights: Any = (),
    pca: Any = None,
    whiten: float | None = None,
    taper: float | None = None,
    denoise: int | None = None,
    energy: int | None = None,
    position: float | None = None,
    classes: Any = None,
    algorithm: Literal['guarded', 'classic'] | None = 'guarded',
    init: Any = 'k-means++',
    initial_clusters: int | None = None,
    n_init: int | None = 1,
    min_cluster_size: float | None = None,
    split_std: Any = None,
    split_offset: float | None = 0.5,
    merge_distance: float | None = None,
    max_merges: int | None = None,
    max_iter: int | None = None,
    tol: float | None = 1e-05,
    metric: Literal['euclidean', 'mahalanobis'] | None = 'euclidean',
    seed: int | None = 0,
    sample: Any = None,
    downsample: int | None = None,
    smooth: int | None = None,
    smooth_method: Literal['majority', 'median', 'guided'] | None = None,
    min_area: Any = None,
    connectivity: Any = 8,
    regions: int | None = None,
    labelling: Literal['nearest', 'likelihood'] | None = 'nearest',
    bands: Any = None,
    aoi: Any = None,
    mask: Any = None,
    nodata: float | None = None,
    subdataset: Any = None,
    crs: Any = None,
    quality_mask: bool = True,
    guess: bool = True,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    scheduler: Any = None,
) -> Any:
    """Segment an image in memory. Returns (rows, cols) uint8 labels from 1, and 0 where masked.

    `image` is (rows, cols), or has its bands along `channel_axis`; it may be a masked array.
    `mask` may be an array, True for the pixels to label. The default preset is photo. `classes` is
    a count or a pair (low, high); `regions=N` merges the result into N connected regions.
    For an xarray input the result is a DataArray, and is lazy if the input is."""

def tune(
    source: Any,
    output: str | PathLike[str] | None = None,
    *,
    preset: Literal['landcover', 'spectral', 'photo', 'texture'] | None = None,
    texture: Any = None,
    texture_per_band: bool = False,
    index: Any = (),
    fill_gaps: bool = False,
    clip: float | None = None,
    transform: Literal['none', 'log', 'box-cox', 'yeo-johnson', 'lab'] | None = None,
    scaling: Literal['z-score', 'robust', 'none'] | None = None,
    weights: Any = (),
    pca: Any = None,
    whiten: float | None = None,
    taper: float | None = None,
    denoise: int | None = None,
    energy: int | None = None,
    position: float | None = None,
    classes: Any = None,
    algorithm: Literal['guarded', 'classic'] | None = 'guarded',
    init: Any = 'k-means++',
    initial_clusters: int | None = None,
    n_init: int | None = 1,
    min_cluster_size: float | None = None,
    split_std: Any = None,
    split_offset: float | None = 0.5,
    merge_distance: float | None = None,
    max_merges: int | None = None,
    max_iter: int | None = None,
    tol: float | None = 1e-05,
    metric: Literal['euclidean', 'mahalanobis'] | None = 'euclidean',
    seed: int | None = 0,
    sample: Any = None,
    downsample: int | None = None,
    overwrite: bool = False,
    split_std_grid: Any = (),
    merge_distance_grid: Any = (),
    seeds: int | None = 3,
    bands: Any = None,
    aoi: Any = None,
    mask: Any = None,
    nodata: float | None = None,
    subdataset: Any = None,
    crs: Any = None,
    quality_mask: bool = True,
    guess: bool = True,
    threads: int | None = None,
    tile_size: int | None = None,
    memory: Any = None,
    scheduler: Any = None,
    each: bool = False,
) -> isoseg.analysis.tuning.TuneResult:
    """Try each count in `classes`, or a grid of thresholds, on one sample, and recommend one.

    `source` is a scene, as for `classify`, or a (rows, columns) table, which is clustered as it is.
    The scores are also drawn to `output`, if given."""
