import gzip
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import rasterio
from imagery import labels_of, noise, read_all, scene_of, write
from numpy.testing import assert_array_equal
from scipy.io import netcdf_file

from isoseg.errors import DataError, FileError, OptionError
from isoseg.io.read import handles
from isoseg.io.read.handles import Handles
from isoseg.tiles import Window, tiles_over

FORMATS = {
    "tif": {},
    "tiled.tif": {"tiled": True, "blockxsize": 32, "blockysize": 32, "compress": "deflate"},
    "bil": {"driver": "ENVI"},
    "bip": {"driver": "EHdr"},
    "img": {"driver": "HFA"},
    "jp2": {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100, "blockxsize": 64, "blockysize": 64},
    "png": {"driver": "PNG"},
    "jpg": {"driver": "JPEG"},
    "gif": {"driver": "GIF"},
    "bmp": {"driver": "BMP"},
    "asc": {"driver": "AAIGrid"},
    "gpkg": {"driver": "GPKG"},
    "rst": {"driver": "RST"},
    "ers": {"driver": "ERS"},
}


def vrt(path, *sources, size=(60, 40), types=("Byte", "Byte"), block=""):
    bands = "".join(
        f'<VRTRasterBand dataType="{kind}" band="{number}" {block}><SimpleSource>'
        f'<SourceFilename relativeToVRT="1">{source}</SourceFilename><SourceBand>1</SourceBand>'
        '<SourceProperties RasterXSize="60" RasterYSize="40" DataType="Byte" BlockXSize="60" BlockYSize="8"/>'
        "</SimpleSource></VRTRasterBand>"
        for number, (source, kind) in enumerate(zip(sources, types, strict=False), 1)
    )
    path.write_text(f'<VRTDataset rasterXSize="{size[0]}" rasterYSize="{size[1]}">{bands}</VRTDataset>')
    return path


def cut_short(path, share=0.6):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    return path


def netcdf(path, **variables):
    with netcdf_file(path, "w") as file:
        file.createDimension("y", 40)
        file.createDimension("x", 60)
        for name, values in variables.items():
            file.createVariable(name, "i2", ("y", "x"))[:] = values
    return path


@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_file_is_never_read_as_zeros(tmp_path, kind, capfd):
    path = write(tmp_path / f"a.{kind}", noise(1, (300, 300)), **FORMATS[kind])
    assert read_all(scene_of(path)).valid.all()
    cut_short(tmp_path / "a" if kind == "ers" else path)
    with pytest.raises(FileError, match="truncated") as refusal:
        read_all(scene_of(path))
    assert "\n" not in str(refusal.value) and not capfd.readouterr().err


@pytest.mark.parametrize("share", [0.3, 0.8])
def test_a_truncated_netcdf_file_is_refused(tmp_path, share):
    path = cut_short(netcdf(tmp_path / "a.nc", red=noise()[0], nir=noise()[1]), share)
    with pytest.raises(FileError, match="truncated"):
        read_all(scene_of(path, subdataset="red,nir"))


def test_a_vrt_fails_when_a_source_is_missing_or_truncated(tmp_path):
    write(tmp_path / "a.tif", noise(1))
    cut_short(write(tmp_path / "cut.tif", noise(1)))
    with pytest.raises(FileError, match=r"gone\.tif"):
        read_all(scene_of(vrt(tmp_path / "a.vrt", "a.tif", "gone.tif")))
    with pytest.raises(FileError, match="truncated"):
        read_all(scene_of(vrt(tmp_path / "a.vrt", "a.tif", "cut.tif")))


def test_a_vrt_of_mixed_types_reads_and_lists_its_nested_sources(tmp_path):
    values = noise(1)
    source = write(tmp_path / "a.tif", values)
    inner = vrt(tmp_path / "inner.vrt", "a.tif")
    outer = vrt(tmp_path / "outer.vrt", "inner.vrt", "inner.vrt", types=("Byte", "Float32"))
    scene = scene_of(outer)
    assert scene.dtype == np.float32 and set(scene.files) == {str(source), str(inner), str(outer)}
    assert_array_equal(read_all(scene).values, [values[0]] * 2)


def test_a_vrt_that_holds_itself_is_refused(tmp_path):
    vrt(tmp_path / "b.vrt", "a.vrt")
    scene = scene_of(vrt(tmp_path / "a.vrt", "b.vrt"))
    assert len(scene.files) == 2
    with pytest.raises(FileError):
        read_all(scene)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "does not exist"), (b"", "is empty"), (b"<html>Sign in</html>", "format")]
)
def test_what_is_no_raster_is_refused_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.tif").write_bytes(content)
    with pytest.raises(FileError, match=cause):
        scene_of(tmp_path / "a.tif")


@pytest.mark.parametrize("source", [[], "", np.ones((3, 4)), None])
def test_what_is_no_path_is_refused(source):
    with pytest.raises(OptionError, match="input"):
        scene_of(source)


def test_complex_values_are_refused(tmp_path):
    with pytest.raises(DataError, match="complex"):
        scene_of(write(tmp_path / "a.tif", noise(dtype="complex64")))


def test_absurd_sizes_are_refused_before_any_read(tmp_path):
    with pytest.raises(DataError, match="limit"):
        scene_of(vrt(tmp_path / "a.vrt", "a.tif", size=(2_000_000_000, 1_000_000)))
    profile = {
        "driver": "GTiff",
        "dtype": "uint8",
        "sparse_ok": True,
        "crs": 4326,
        "transform": (1, 0, 5, 0, -1, 5),
    }
    with rasterio.open(tmp_path / "bands.tif", "w", width=1, height=1, count=60_000, **profile):
        pass
    blocks = {"tiled": True, "blockxsize": 40_000, "blockysize": 40_000, "compress": "deflate"}
    with rasterio.open(tmp_path / "blocks.tif", "w", width=99, height=99, count=1, **profile, **blocks):
        pass
    for name in "bands.tif", "blocks.tif":
        with pytest.raises(DataError, match="limit"):
            scene_of(tmp_path / name)


def test_a_vast_raster_that_stores_nothing_is_refused_without_reading_it(tmp_path):
    profile = {
        "dtype": "uint8",
        "nodata": 0,
        "sparse_ok": True,
        "crs": 4326,
        "transform": (1, 0, 5, 0, -1, 5),
    }
    with rasterio.open(tmp_path / "a.tif", "w", width=60_000, height=60_000, count=2, tiled=True, **profile):
        pass
    (tmp_path / "a.vrt").write_text(
        '<VRTDataset rasterXSize="200000" rasterYSize="200000"><VRTRasterBand dataType="Byte"/></VRTDataset>'
    )
    for name in "a.tif", "a.vrt":
        with pytest.raises(DataError, match="stores none"):
            scene_of(tmp_path / name)
    write(tmp_path / "part.tif", noise(1))
    assert scene_of(vrt(tmp_path / "mosaic.vrt", "part.tif", size=(200_000, 200_000)))


def test_subdatasets_are_listed_and_chosen_by_name(tmp_path):
    red, nir = noise(2)
    path = netcdf(tmp_path / "a b.nc", red=red, nir=nir)
    with pytest.raises(DataError, match=r"subdatasets: (red, nir|nir, red)"):
        scene_of(path)
    with pytest.raises(DataError, match="'blue'"):
        scene_of(path, subdataset="blue")
    both = scene_of(path, subdataset="nir,red")
    assert labels_of(both) == ["nir", "red"] and both.files == (str(path),)
    assert_array_equal(read_all(both).values[:, ::-1], [nir, red])
    as_qgis_names_it = scene_of(f'NETCDF:"{path}":red')
    assert as_qgis_names_it.files == (str(path),)
    assert_array_equal(read_all(as_qgis_names_it).values[0, ::-1], red)


def test_the_tables_of_a_geopackage_are_subdatasets(tmp_path):
    path, tables = tmp_path / "a.gpkg", {"old": noise(3), "new": noise(3, seed=1)}
    for table, values in tables.items():
        write(path, values, driver="GPKG", RASTER_TABLE=table, APPEND_SUBDATASET="YES", TILE_FORMAT="PNG")
    for scene in scene_of(path, subdataset="new"), scene_of(f"GPKG:{path}:new"):
        assert_array_equal(read_all(scene).values, tables["new"])
        assert scene.files == (str(path),)


def test_scale_offset_and_an_assigned_crs_are_kept(tmp_path):
    path = write(tmp_path / "a.tif", noise(2), attributes={"scales": (0.5, 2), "offsets": (-1, 3)})
    scene = scene_of(path, crs=25833)
    assert [(band.scale, band.offset) for band in scene.bands.used] == [(0.5, -1), (2, 3)]
    assert scene.grid.crs.to_epsg() == 25833
    with pytest.raises(OptionError, match="unknown coordinate system"):
        scene_of(path, crs="nowhere")


@pytest.mark.parametrize("name", ["São José.TIF", "a [1] {2} #3 50%.tif", "a!b.tif", "c:d.tif"])
def test_awkward_relative_names_survive_pickling_and_a_change_of_folder(tmp_path, monkeypatch, name):
    if ":" in name and sys.platform == "win32":
        pytest.skip("Windows allows no such name")
    write(tmp_path / name, noise())
    monkeypatch.chdir(tmp_path)
    saved = pickle.dumps(scene_of(name))
    monkeypatch.chdir(tmp_path.parent)
    assert_array_equal(read_all(pickle.loads(saved)).values, noise())


def test_an_envi_raster_opens_by_its_header_even_in_latin_1(tmp_path):
    with rasterio.Env(GDAL_PAM_ENABLED=False):
        write(tmp_path / "a.bsq", noise(2), driver="ENVI", attributes={"descriptions": ("0.6 um", "0.8 um")})
    header = tmp_path / "a.hdr"
    header.write_bytes(header.read_bytes().replace(b" um", b" \xb5m"))
    assert_array_equal(read_all(scene_of(header)).values, noise(2))


def test_many_layers_do_not_use_up_the_open_files(tmp_path, monkeypatch):
    monkeypatch.setattr(handles, "_MOST_OPEN", 5)
    scene = scene_of([write(tmp_path / f"{seed}.tif", noise(1, seed=seed)) for seed in range(20)])
    assert_array_equal(read_all(scene).values, [noise(1, seed=seed)[0] for seed in range(20)])
    assert len(scene.files) == 20
    assert sum(file.path in scene.files for file in psutil.Process().open_files()) <= 5


def test_a_gzipped_file_reads_and_leaves_nothing_beside_it(tmp_path):
    packed = tmp_path / "packed" / "a.tif.gz"
    packed.parent.mkdir()
    packed.write_bytes(gzip.compress(write(tmp_path / "a.tif", noise()).read_bytes()))
    scene = scene_of(packed)
    assert_array_equal(read_all(scene).values, noise())
    assert scene.files == (str(packed),) == tuple(map(str, packed.parent.iterdir()))


def test_threads_read_the_right_pixels_and_a_closed_scene_reopens(tmp_path):
    values = noise(shape=(256, 256))
    scene = scene_of(write(tmp_path / "a.tif", values, **FORMATS["tiled.tif"]))
    tiles = tiles_over((256, 256), (12, 20))
    with ThreadPoolExecutor(4) as pool:
        for tile, pixels in zip(tiles, pool.map(scene.read, tiles), strict=True):
            assert_array_equal(pixels.values, values[:, *tile.slices])
    scene.close()
    assert_array_equal(scene.read(Window(0, 0, 1, 1)).values, values[:, :1, :1])
    assert scene_of(scene) is scene
    assert_array_equal(read_all(scene_of(scene, bands=2)).values, values[1:2])


def test_a_plain_geotiff_imports_nothing_heavy(olinda):
    script = (
        "import sys; from isoseg.io.opening import InputOptions, open_scene;"
        "open_scene(sys.argv[1], InputOptions()).files; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script, olinda], capture_output=True, text=True, check=True
    )
    assert not {"PIL", "numba", "pyogrio", "pyproj", "scipy", "shapely"} & set(loaded.stdout.split())


def test_a_vrt_over_a_truncated_ascii_grid_is_refused(tmp_path):
    grid = write(tmp_path / "a.asc", noise(1), **FORMATS["asc"])
    mosaic = vrt(tmp_path / "a.vrt", "a.asc", types=("Float32",))
    assert read_all(scene_of(mosaic)).valid.all()
    cut_short(grid, 0.2)
    with pytest.raises(FileError, match=r"a\.asc is truncated"):
        scene_of(mosaic)


def test_a_handle_that_was_opened_for_pixels_does_not_hide_the_georeferencing(olinda):
    handles = Handles(str(olinda))
    assert handles.get(tiff_pixels_only=True).crs is None
    assert handles.get().crs.to_epsg() == 31985
    handles.close()
