"""Full-size inputs, grown from the sample rasters and kept for the next run."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

SAMPLES = Path(__file__).parents[2] / "sample_rasters"
OLINDA = SAMPLES / "olinda_landsat7.tif"
PHOTO = SAMPLES / "coffee.jpg"
TILE = 512


@dataclass(frozen=True)
class Scene:
    """The sample, mirror-tiled, with drift and noise so that it compresses as a real scene does, and
    a tilted footprint in a nodata collar."""

    size: int = 7800
    bands: int = 6
    dtype: str = "uint16"
    compress: str = "deflate"
    striped: bool = False
    seed: int = 0

    def at(self, folder: Path) -> Path:
        path = folder / ("_".join(map(str, vars(self).values())) + ".tif")
        if not path.exists():
            self._write(path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
        return path

    def _write(self, path: Path) -> None:
        with rasterio.open(OLINDA) as source:
            pixels, profile = (
                source.read(out_dtype="float32"),
                {"crs": source.crs, "transform": source.transform},
            )
        pixels = 7000 + _with_bands(pixels, self.bands) * (16000 / pixels.max())
        profile |= {
            "driver": "GTiff",
            "dtype": self.dtype,
            "nodata": 0,
            "bigtiff": "if_safer",
            "count": self.bands,
        }
        profile |= {"width": self.size, "height": self.size, "num_threads": "all_cpus"}
        if self.compress != "none":
            profile |= {"compress": self.compress, "predictor": 3 if self.dtype == "float32" else 2}
        if not self.striped:
            side = TILE if self.bands < 50 else 128
            profile |= {"tiled": True, "blockxsize": side, "blockysize": side}
        rng, cols = np.random.default_rng(self.seed), np.arange(self.size)
        with rasterio.open(path, "w", **profile) as output:
            for top in range(0, self.size, TILE):
                rows = np.arange(top, min(top + TILE, self.size))
                strip = pixels[:, _mirrored(rows, pixels.shape[1])][:, :, _mirrored(cols, pixels.shape[2])]
                strip += 150 * np.sin(rows[:, None] / 900 + cols / 1300, dtype="float32")
                strip += 30 * rng.standard_normal(strip.shape, dtype="float32")
                if self.dtype == "uint8":
                    strip = np.clip((strip - 7000) / 63, 1, 255)
                strip *= _footprint(rows, cols, self.size)
                output.write(strip.astype(self.dtype), window=Window(0, top, self.size, len(rows)))


def _with_bands(pixels: np.ndarray, count: int) -> np.ndarray:
    """The first `count` bands, or as many interpolated along the spectrum."""
    if count <= len(pixels):
        return pixels[:count]
    places = np.linspace(0, len(pixels) - 1, count)
    weights = np.maximum(1 - np.abs(places[:, None] - np.arange(len(pixels))), 0)
    return np.tensordot(weights, pixels, 1).astype("float32")


def _mirrored(index: np.ndarray, length: int) -> np.ndarray:
    index = index % (2 * length)
    return np.where(index < length, index, 2 * length - 1 - index)


def _footprint(rows: np.ndarray, cols: np.ndarray, size: int) -> np.ndarray:
    y, x = rows[:, None] / size - 0.5, cols[None, :] / size - 0.5
    cos, sin = np.cos(0.2), np.sin(0.2)
    return (abs(x * cos + y * sin) < 0.42) & (abs(y * cos - x * sin) < 0.42)


def band_files(stack: Path) -> list[Path]:
    """The stack as one file for each band."""
    with rasterio.open(stack) as source:
        paths = [stack.with_suffix(f".band{index}.tif") for index in source.indexes]
        for index, path in enumerate(paths, 1):
            if not path.exists():
                with rasterio.open(path, "w", **source.profile | {"count": 1, "predictor": 2}) as band:
                    band.write(source.read(index), 1)
    return paths


def interior(stack: Path, side: int) -> np.ndarray:
    """(bands, side, side) from the middle of a scene, clear of its collar."""
    with rasterio.open(stack) as source:
        return source.read(window=Window((source.width - side) // 2, (source.height - side) // 2, side, side))
