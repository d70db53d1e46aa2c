from pathlib import Path

import pytest
from hypothesis import settings
from making import grown, tiled, write

from isoseg.cli.process import run

# No deadline: the first example of a test pays for compilation.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SAMPLES = Path(__file__).parents[1] / "sample_rasters"


@pytest.fixture(scope="session")
def olinda():
    return SAMPLES / "olinda_landsat7.tif"


@pytest.fixture(scope="session")
def photo():
    return SAMPLES / "coffee.jpg"


@pytest.fixture(scope="session")
def scene(olinda, tmp_path_factory):
    """Too large to be sampled whole, and several tiles across in every stage."""
    path = tmp_path_factory.mktemp("scene") / "scene.tif"
    return write(path, grown(olinda, (1100, 1300)), nodata=0, compress="deflate", **tiled(256))


@pytest.fixture
def command(capsys):
    """Runs the command in this process, and returns its status, stdout and stderr."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call
