"""The shortcut through DEFLATE blocks gives what GDAL gives, or leaves the work to GDAL."""

import importlib
import shutil
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st
from imagery import write
from making import tiled
from numpy.testing import assert_array_equal
from PIL import Image

from isoseg.errors import FileError
from isoseg.io.read.blocks import DeflateBlocks, block_extent
from isoseg.io.read.files import FileRaster
from isoseg.io.read.native import loaded_gdal
from isoseg.tiles import Window, tiles_over

DIFFERENCED = {"compress": "deflate", "predictor": 2}
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "float32", "float64"]

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture(autouse=True, scope="module")
def with_numba():
    importlib.import_module("isoseg.jit")


def any_bits(shape, dtype="uint16"):
    size = np.prod(shape) * np.dtype(dtype).itemsize
    return np.random.default_rng(0).integers(0, 256, size, np.uint8).view(dtype).reshape(shape)


def whole(path):
    raster = FileRaster(str(path))
    return raster.read(Window.whole(raster.grid.shape), range(len(raster.channels))).values


def by_gdal(path):
    with rasterio.open(path) as dataset:
        return dataset.read()


def first_block(path):
    with rasterio.open(path) as dataset:
        return block_extent(dataset, 0, 0)


@settings(max_examples=40)
@given(
    dtype=st.sampled_from(TYPES),
    shape=st.tuples(st.sampled_from([1, 3, 4, 6, 8, 9, 17]), st.integers(200, 500), st.integers(200, 500)),
    interleave=st.sampled_from(["pixel", "band"]),
    layout=st.sampled_from([tiled(192), tiled(256) | {"bigtiff": "yes"}, {"blockysize": 170}]),
    blocks_a_side=st.integers(1, 3),
    data=st.data(),
)
def test_it_gives_back_what_was_written(
    tmp_path_factory, dtype, shape, interleave, layout, blocks_a_side, data
):
    values, path = any_bits(shape, dtype), tmp_path_factory.mktemp("blocks") / "a.tif"
    write(path, values, interleave=interleave, zlevel=1, **DIFFERENCED, **layout)
    indexes = data.draw(st.permutations([0, *range(shape[0])]))[: None if interleave == "pixel" else 2]
    blocks = DeflateBlocks.of(str(path))
    with rasterio.open(path) as dataset:
        for window in tiles_over(shape[1:], tuple(blocks_a_side * side for side in blocks.shape)):
            found = blocks.read(dataset, window, indexes)
            assert found.dtype == dtype
            assert found.tobytes() == values[indexes, *window.slices].tobytes()


def test_only_small_parts_and_some_bands_of_blocks_pass_through_gdal(tmp_path, monkeypatch):
    values, asked, plain = any_bits((3, 300, 300)), [], FileRaster._values
    raster = FileRaster(str(write(tmp_path / "a.tif", values, **DIFFERENCED, **tiled(256))))
    monkeypatch.setattr(FileRaster, "_values", lambda *args: asked.append(args[2]) or plain(*args))
    for window in (Window(256, 0, 300, 300), Window(9, 5, 250, 290), Window(0, 0, 100, 256)):
        assert_array_equal(raster.read(window, [0, 1, 2]).values, values[:, *window.slices])
    assert_array_equal(raster.read(Window(0, 0, 256, 256), [1]).values, values[1:2, :256, :256])
    assert asked == [((0, 100), (0, 256)), ((0, 256), (0, 256))]


@pytest.mark.parametrize(
    ("bands", "dtype", "profile"),
    [
        (3, "uint16", {"endianness": "big"}),
        (3, "uint16", {"predictor": 1}),
        (3, "float32", {"predictor": 3}),
        (3, "uint16", {"compress": "lzw"}),
        (3, "float32", {"nbits": 16}),
        (4, "uint8", {"photometric": "cmyk"}),
        (3, "uint8", {"photometric": "cielab"}),
        (1, "uint8", {"photometric": "miniswhite"}),
        (3, "uint16", {"driver": "COG", "predictor": "yes", "blocksize": 128}),
    ],
)
def test_unusual_storage_reads_as_in_gdal(tmp_path, bands, dtype, profile):
    values = any_bits((bands, 300, 300), "uint8").astype(dtype)
    layout = {} if "driver" in profile else tiled(256)
    path = write(tmp_path / "a.tif", values, **DIFFERENCED | layout | profile)
    assert_array_equal(whole(path), by_gdal(path))


@pytest.mark.parametrize("interleave", ["pixel", "band"])
def test_one_long_strip_that_gdal_shows_as_rows(tmp_path, interleave):
    values = np.arange(2, dtype=np.uint8)[:, None, None] + np.zeros((2001, 2**15), np.uint8)
    path = write(tmp_path / "a.tif", values, blockysize=2001, interleave=interleave, **DIFFERENCED)
    raster = FileRaster(str(path))
    for row in (0, 1, 2000):
        assert_array_equal(
            raster.read(Window(row, 0, row + 1, 2**15), [0, 1]).values, values[:, row : row + 1]
        )


def test_a_name_beyond_ascii_and_a_file_that_has_gone(tmp_path):
    values = any_bits((2, 256, 256))
    path = write(tmp_path / "São Tomé 北.tif", values, **DIFFERENCED, **tiled(256))
    blocks, copy = DeflateBlocks.of(str(path)), shutil.copy(path, tmp_path / "copy.tif")
    with rasterio.open(copy) as dataset:
        assert_array_equal(blocks.read(dataset, blocks.bounds, [0, 1]), values)
        path.unlink()
        assert blocks.read(dataset, blocks.bounds, [0, 1]) is None


def test_a_file_from_another_writer(tmp_path):
    values = any_bits((300, 300, 3), "uint8")
    Image.fromarray(values).save(tmp_path / "a.tif", compression="tiff_adobe_deflate", tiffinfo={317: 2})
    assert DeflateBlocks.of(str(tmp_path / "a.tif"))
    assert_array_equal(whole(tmp_path / "a.tif"), values.transpose(2, 0, 1))


def test_bits_stored_in_reverse(tmp_path):
    values, tags = any_bits((300, 300, 3), "uint8"), {317: 2, 266: 2}
    Image.fromarray(values).save(tmp_path / "a.tif", compression="tiff_adobe_deflate", tiffinfo=tags)
    assert_array_equal(whole(tmp_path / "a.tif"), values.transpose(2, 0, 1))


def test_differences_under_the_older_code_for_deflate(tmp_path):
    values = any_bits((2, 256, 256))
    path = write(tmp_path / "a.tif", values, **DIFFERENCED, **tiled(256))
    newer, older = (struct.pack("<HHIH", 259, 3, 1, code) for code in (8, 32946))
    assert path.read_bytes().count(newer) == 1
    path.write_bytes(path.read_bytes().replace(newer, older))
    assert_array_equal(whole(path), values)


def test_blocks_that_were_never_written_are_nodata(tmp_path):
    values = any_bits((2, 512, 512))
    values[:, :256] = 7
    path = write(tmp_path / "a.tif", values, nodata=7, sparse_ok=True, **DIFFERENCED, **tiled(256))
    assert first_block(path) == (0, 0)
    assert_array_equal(whole(path), values)


def test_a_side_file_left_by_an_earlier_raster_is_not_believed(tmp_path):
    values = any_bits((2, 256, 256))
    path = write(tmp_path / "a.tif", values, compress="deflate", **tiled(256))
    (tmp_path / "a.tif.aux.xml").write_text(
        '<PAMDataset><Metadata domain="IMAGE_STRUCTURE"><MDI key="PREDICTOR">2</MDI></Metadata></PAMDataset>'
    )
    assert_array_equal(whole(path), values)


def swollen(block):
    return zlib.compress(bytes(len(zlib.decompress(block)) + 99))


def test_a_sound_block_that_holds_too_much_is_read(tmp_path):
    path = write(tmp_path / "a.tif", any_bits((2, 256, 256)), **DIFFERENCED, **tiled(256))
    (start, size), stored = first_block(path), path.read_bytes()
    path.write_bytes(stored[:start] + swollen(stored[start:]).ljust(size, b"\0"))
    assert_array_equal(whole(path), np.zeros((2, 256, 256)))


def test_gdal_reads_it_all_where_its_functions_cannot_be_found(tmp_path, monkeypatch):
    values = any_bits((2, 256, 256))
    path = write(tmp_path / "a.tif", values, **DIFFERENCED, **tiled(256))
    monkeypatch.setattr("ctypes.util.dllist", lambda: ["", "libgdal-gone.so"])
    monkeypatch.setattr("isoseg.io.read.native.loaded_gdal", loaded_gdal.__wrapped__)
    assert loaded_gdal.__wrapped__() is None
    assert_array_equal(whole(path), values)


@pytest.mark.parametrize(
    "damage",
    [
        lambda block: b"",
        lambda block: block[:-100],
        lambda block: block[:-4] + bytes(4),
        lambda block: zlib.compress(bytes(1000)).ljust(len(block), b"\0"),
        lambda block: swollen(block)[:-4].ljust(len(block), b"\0"),
    ],
    ids=["missing", "cut short", "wrong checksum", "too few pixels", "too many and wrong"],
)
def test_damage_is_reported(tmp_path, damage):
    path = write(tmp_path / "a.tif", any_bits((2, 256, 256)) // 64, **DIFFERENCED, **tiled(256))
    (start, size), stored = first_block(path), path.read_bytes()
    assert start + size == len(stored)
    path.write_bytes(stored[:start] + damage(stored[start:]))
    with pytest.raises(FileError, match="truncated or damaged"):
        whole(path)


@pytest.mark.parametrize("wrong", [2**40, 2**64 - 1])
def test_a_block_said_to_lie_far_past_the_end_is_reported(tmp_path, wrong):
    path = write(tmp_path / "a.tif", any_bits((2, 256, 256)), bigtiff="yes", **DIFFERENCED, **tiled(256))
    entries = (struct.pack("<HHQQ", 324, 16, 1, start) for start in (first_block(path)[0], wrong))
    path.write_bytes(path.read_bytes().replace(*entries))
    with pytest.raises(FileError, match="truncated or damaged"):
        whole(path)


def test_reading_does_not_import_numba(tmp_path):
    path = write(tmp_path / "a.tif", any_bits((2, 256, 256)), **DIFFERENCED, **tiled(256))
    script = (
        "import sys; from isoseg.io.read.files import FileRaster, Window;"
        "FileRaster(sys.argv[1]).read(Window(0, 0, 256, 256), [0]); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 0
