import numpy as np
import pytest
import rasterio


@pytest.fixture(scope="session")
def pixels(olinda):
    """The sample scene's standardised pixels, (n, 6), laid out as the raster commands pass them."""
    with rasterio.open(olinda) as scene:
        bands = scene.read().reshape(scene.count, -1)
    return (
        ((bands - bands.mean(axis=1, keepdims=True)) / bands.std(axis=1, keepdims=True)).astype(np.float32).T
    )
