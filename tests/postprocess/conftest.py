import numpy as np
import pytest
import rasterio
from scipy.cluster.vq import kmeans2


@pytest.fixture(scope="session")
def real_map(olinda):
    """The sample scene in 12 classes, numbered from 1, with no clean-up."""
    with rasterio.open(olinda) as scene:
        pixels = scene.read().astype(float)
    table = pixels.reshape(len(pixels), -1).T
    _, labels = kmeans2(table, table[:: len(table) // 12][:12], minit="matrix")
    return (labels + 1).astype(np.uint8).reshape(pixels.shape[1:])
