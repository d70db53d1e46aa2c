import pytest
import rasterio
from making import UTM, tiled

from isoseg.api.inputs import open_scenes
from isoseg.options.classify import ClassifyOptions
from isoseg.pipeline.budget import share_out
from isoseg.pipeline.demand import mapping_demand
from isoseg.pipeline.fit import settled


@pytest.mark.parametrize("layout", [tiled(512), {}], ids=["tiled", "striped"])
def test_a_full_scene_keeps_two_threads_in_400_megabytes(layout, tmp_path):
    shape = {"width": 7800, "height": 7800, "count": 6, "dtype": "uint16"}
    rasterio.open(tmp_path / "a.tif", "w", sparse_ok=True, **shape, **UTM, **layout).close()
    given = ClassifyOptions(memory="400M", threads=2)
    scenes = open_scenes(tmp_path / "a.tif", given)
    options = settled(given, scenes[0].bands)
    assert share_out(options, mapping_demand(scenes, options, options, options)).threads == 2
