import tracemalloc

import pytest
from labelling import patches
from making import tiled, write

import isoseg

JOBS = {
    "name": lambda source, folder: isoseg.name(source, folder / "n.tif", reference=source, threads=1),
    "points": lambda source, folder: isoseg.points(source, folder / "p.csv", threads=1),
    "assess": lambda source, folder: isoseg.assess(
        source, reference=source, probability_sample=True, threads=1
    ),
}


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scale")
    return [
        write(
            folder / f"{side}.tif", patches((side, side), 9, 64), nodata=0, compress="deflate", **tiled(512)
        )
        for side in (64, 2048, 6144)
    ]


@pytest.mark.parametrize("job", JOBS)
def test_memory_does_not_grow_with_the_map(maps, tmp_path_factory, job):
    JOBS[job](maps[0], tmp_path_factory.mktemp("imports"))
    peaks = []
    for source in maps[1:]:
        tracemalloc.start()
        try:
            JOBS[job](source, tmp_path_factory.mktemp(job))
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    assert peaks[1] - peaks[0] < 6144**2 / 4
