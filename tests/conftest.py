from pathlib import Path

import pytest
from hypothesis import settings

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
