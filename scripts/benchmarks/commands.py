"""Whole processes, from start to exit."""

import os
import shutil
import tempfile
from dataclasses import replace
from unittest.mock import patch

from benchmarks.scenes import OLINDA, Scene, band_files
from benchmarks.timing import PROGRAM, Bench, Timing, once, print_row, typical

FULL = Scene()
SPECTRAL = ("--preset", "spectral")


def main(bench: Bench) -> None:
    """The headline: a full scene and the sample, and the first run."""
    scene = FULL.at(bench.folder)
    spectral = {"full scene, spectral": bench.isoseg("classify", scene, "-k", 12, *SPECTRAL)}
    bench.compare(spectral, {"sklearn": bench.peer("sklearn", scene), "read": bench.peer("read", scene)})
    peers = ["sklearn", "grass"] if shutil.which("grass") else ["sklearn"]
    default = {"full scene": bench.isoseg("classify", scene, "-k", 12)}
    bench.compare(default, {f"{peer} --clean": bench.peer(peer, scene, "--clean") for peer in peers})
    sample = bench.isoseg("classify", OLINDA, "-k", 12)
    bench.compare({"sample raster": sample}, {"sklearn --clean": bench.peer("sklearn", OLINDA, "--clean")})
    for name, job in {"sample raster": sample, **default}.items():
        print_row(f"{name}, first run", typical([_uncompiled(job) for _ in range(bench.repeats)]))


def _uncompiled(job: list) -> Timing:
    with tempfile.TemporaryDirectory() as empty:
        return once(job, NUMBA_CACHE_DIR=empty)


def formats(bench: Bench) -> None:
    """The spectral preset on a full scene, stored in other ways."""
    variants = {
        "striped": replace(FULL, striped=True),
        "uncompressed": replace(FULL, compress="none"),
        "LZW": replace(FULL, compress="lzw"),
        "ZSTD": replace(FULL, compress="zstd"),
        "float32": replace(FULL, dtype="float32"),
        "one file a band": FULL,
    }
    for name, variant in variants.items():
        stack = variant.at(bench.folder)
        inputs = band_files(stack) if variant is FULL else [stack]
        ours = {f"{name}, spectral": bench.isoseg("classify", *inputs, "-k", 12, *SPECTRAL)}
        bench.compare(ours, {"sklearn": bench.peer("sklearn", stack), "read": bench.peer("read", stack)})


def shapes(bench: Bench) -> None:
    """The default preset on other kinds of scene."""
    for variant in Scene(10_000, 3, "uint8"), Scene(10_980, 10), Scene(1000, 200):
        scene = variant.at(bench.folder)
        ours = {
            f"{variant.size} x {variant.size} x {variant.bands}": bench.isoseg("classify", scene, "-k", 12)
        }
        bench.compare(ours, {"sklearn --clean": bench.peer("sklearn", scene, "--clean")})


def options(bench: Bench) -> None:
    """Other options on the full scene."""
    import isoseg

    scene = FULL.at(bench.folder)
    cases = {
        "-k 64": (("-k", 64), 64),
        "no -k": ((), isoseg.fit(scene).n_classes),
        "--texture 7": (("-k", 12, "--texture", 7), 12),
    }
    for name, (words, count) in cases.items():
        peer = bench.peer("sklearn", scene, "--clean", "-k", count)
        bench.compare(
            {name: bench.isoseg("classify", scene, *words)}, {f"sklearn --clean, {count} classes": peer}
        )
    one, two = (bench.isoseg("classify", scene, "-k", 12, "--threads", count) for count in (1, 2))
    bench.compare({"two threads": two}, {"one thread": one})


def each(bench: Bench) -> None:
    """--each over 200 small scenes."""
    scenes = [Scene(350, seed=seed).at(bench.folder) for seed in range(200)]
    ours = bench.isoseg("classify", *scenes, "--each", "-k", 12, output=bench.folder / "each")
    bench.compare({"--each, 200 scenes of 350 x 350": ours}, {"sklearn loop": bench.peer("sklearn", *scenes)})


def analysis(bench: Bench) -> None:
    """The commands that follow classify, on the full scene."""
    scene, labels, names = FULL.at(bench.folder), bench.folder / "map.tif", bench.folder / "names.csv"
    classify = bench.isoseg("classify", scene, "-k", 12, output=labels)
    once(classify)
    names.write_text("class,name\n" + "".join(f"{value},cover {value // 2}\n" for value in range(1, 13)))
    ours = {
        "classify --report": [*classify, "--report", bench.folder / "report.html"],
        "name": bench.isoseg("name", labels, "--table", names),
        "clean": bench.isoseg("clean", labels),
        "points": bench.isoseg("points", labels, output=bench.folder / "points.gpkg"),
    }
    bench.compare(ours, {"classify": classify})
    tune = [PROGRAM, "tune", scene, "-k", "2-20", "-q"]
    ours = {"tune, 2 to 20": tune, "with its figure": [*tune, "-o", bench.folder / "tune.png", "--overwrite"]}
    bench.compare(ours, {"KMeans and silhouette": bench.peer("tune", scene)})


def scale(bench: Bench) -> None:
    """Ten times the pixels, a small memory budget, and a Dask cluster on the same cores."""
    from distributed import LocalCluster

    def classify(variant: Scene, *words: object) -> list:
        return bench.isoseg("classify", variant.at(bench.folder), "-k", 12, *words)

    ours = {
        "24700 x 24700 x 6": classify(Scene(24_700)),
        "--memory 400M": classify(FULL, "--memory", "400M"),
        "--memory 400M, striped": classify(replace(FULL, striped=True), "--memory", "400M"),
    }
    bench.compare(ours, {"full scene": classify(FULL)})
    with patch.dict(os.environ):  # Dask leaves its workers' settings here, and they would slow the threads.
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster:
        on_cluster = classify(FULL, "--scheduler", cluster.scheduler_address)
        bench.compare({"two Dask workers": on_cluster}, {"two threads": classify(FULL, "--threads", 2)})
