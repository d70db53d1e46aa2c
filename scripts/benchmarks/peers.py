"""isoseg's main job, GeoTIFFs in and label GeoTIFFs out, done with other tools.

  read     decode every pixel once on all cores and write nothing: the floor for any tool
  sklearn  what an expert writes: z-score, KMeans on a sample, predict strip by strip
  grass    i.cluster and i.maxlik
  tune     KMeans and a sampled silhouette for 2 to 20 classes

--clean adds a 3 x 3 majority filter and GDAL's sieve of 10 pixels.
"""

import argparse
import os
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import rasterio
from rasterio.windows import Window

SAMPLE = 200_000
MIN_AREA = 10


def strips(source):
    return [
        Window(0, top, source.width, min(512, source.height - top)) for top in range(0, source.height, 512)
    ]


def valid_pixels(pixels, nodata):
    valid = np.ones(pixels.shape[1:], bool) if nodata is None else (pixels != nodata).all(0)
    return valid & np.isfinite(pixels).all(0) if pixels.dtype.kind == "f" else valid


def scaled_sample(source):
    step = max(1, int((source.width * source.height / SAMPLE) ** 0.5))
    coarse = source.read(out_shape=(source.height // step, source.width // step))
    sample = coarse[:, valid_pixels(coarse, source.nodata)].T.astype("float32")
    mean, spread = sample.mean(0), sample.std(0) + 1e-12
    return (sample - mean) / spread, mean, spread


def read(path, args):
    def decode(windows):
        with rasterio.open(path) as source:
            for window in windows:
                source.read(window=window)

    with rasterio.open(path) as source:
        windows = [w for _, w in source.block_windows(1)] if source.profile.get("tiled") else strips(source)
    cores = os.cpu_count()
    with rasterio.Env(GDAL_CACHEMAX=64), ThreadPoolExecutor(cores) as pool:
        list(pool.map(decode, [windows[i::cores] for i in range(cores)]))


def sklearn(path, args):
    from sklearn.cluster import KMeans

    with rasterio.open(path, num_threads="all_cpus") as source:
        sample, mean, spread = scaled_sample(source)
        model = KMeans(args.classes, random_state=0).fit(sample)
        labels = np.zeros(source.shape, "uint8")
        for window in strips(source):
            pixels = source.read(window=window)
            valid = valid_pixels(pixels, source.nodata)
            table = np.ascontiguousarray(pixels.reshape(len(pixels), -1).T, dtype="float32")
            table -= mean
            table /= spread
            table[~valid.ravel()] = 0
            labels[window.toslices()] = (model.predict(table) + 1).reshape(valid.shape) * valid
        grid = {key: source.profile[key] for key in ("width", "height", "crs", "transform")}
    if args.clean:
        from rasterio.features import sieve
        from skimage.filters.rank import majority

        valid = labels > 0
        labels = sieve(majority(labels, np.ones((3, 3), bool), mask=valid) * valid, MIN_AREA, mask=valid)
    layout = {"tiled": True, "compress": "deflate", "num_threads": "all_cpus"}
    with rasterio.open(args.output, "w", "GTiff", count=1, dtype="uint8", nodata=0, **grid, **layout) as out:
        out.write(labels, 1)


def grass(path, args):
    source, output = shlex.quote(path), shlex.quote(args.output)
    clean = f"""r.neighbors input=labels output=smooth method=mode size=3 selection=labels
        r.out.gdal -f input=smooth output=smooth.tif type=Byte nodata=0
        gdal_sieve.py -st {MIN_AREA} smooth.tif {output}"""
    plain = f"r.out.gdal -f --o input=labels output={output} type=Byte nodata=0 createopt=COMPRESS=DEFLATE"
    job = f"""r.in.gdal -o -k input={source} output=band
        bands=$(g.list raster pattern='band.*' separator=comma)
        g.region raster=$bands
        i.group group=g subgroup=g input=$bands
        i.cluster group=g subgroup=g signaturefile=s classes={args.classes}
        i.maxlik group=g subgroup=g signaturefile=s output=labels
        {clean if args.clean else plain}"""
    with tempfile.TemporaryDirectory() as folder:
        command = ["grass", "--tmp-location", path, "--exec", "bash", "-ec", job]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)


def tune(path, args):
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    with rasterio.open(path, num_threads="all_cpus") as source:
        sample, _, _ = scaled_sample(source)
    for count in range(2, 21):
        labels = KMeans(count, random_state=0).fit_predict(sample)
        print(count, silhouette_score(sample, labels, sample_size=5000, random_state=0))


if __name__ == "__main__":
    peers = {peer.__name__: peer for peer in (read, sklearn, grass, tune)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("inputs", nargs="+", type=os.path.abspath)
    parser.add_argument("-o", "--output", type=os.path.abspath, default="labels.tif")
    parser.add_argument("-k", "--classes", type=int, default=12)
    parser.add_argument("--clean", action="store_true")
    arguments = parser.parse_args()
    for scene in arguments.inputs:
        peers[arguments.peer](scene, arguments)
