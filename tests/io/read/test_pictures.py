import numpy as np
import pytest
from imagery import collar, labels_of, noise, read_all, read_by_tiles, scene_of, valid_of, write
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from isoseg.errors import DataError
from isoseg.io.arrays import ArrayScene
from isoseg.io.scene import Grid


def picture(bands=3):
    return Image.fromarray(np.moveaxis(noise(bands), 0, 2))


def planes(image):
    return np.moveaxis(np.asarray(image), 2, 0)


def oriented(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "webp"])
def test_photos_are_upright(tmp_path, kind, orientation):
    path = tmp_path / f"a.{kind}"
    quality = {"quality": 100, "subsampling": 0} if kind == "jpg" else {"lossless": True}
    picture().save(path, exif=oriented(orientation), **quality)
    expected = picture()
    expected.getexif()[274] = orientation
    scene = scene_of(path)
    assert scene.grid.transform is None
    assert_allclose(
        read_by_tiles(scene, (17, 23)).values, planes(ImageOps.exif_transpose(expected)) * 1.0, atol=5
    )


def test_a_world_file_overrules_the_orientation(tmp_path):
    picture().save(tmp_path / "a.jpg", exif=oriented(6))
    (tmp_path / "a.jgw").write_text("2\n0\n0\n-2\n101\n199\n")
    scene = scene_of(tmp_path / "a.jpg")
    assert scene.grid.shape == (40, 60) and scene.grid.transform[:6] == (2, 0, 100, 0, -2, 200)
    assert str(tmp_path / "a.jgw") in scene.files


@pytest.mark.parametrize("kind", ["png", "gif"])
def test_a_palette_expands_to_colours_and_its_transparent_entry_is_left_out(tmp_path, kind):
    picture().quantize(16).save(tmp_path / f"a.{kind}", transparency=3)
    with Image.open(tmp_path / f"a.{kind}") as saved:
        expected = planes(saved.convert("RGBA"))
    pixels = read_by_tiles(scene_of(tmp_path / f"a.{kind}"), (17, 23))
    assert_array_equal(pixels.values, expected[:3])
    assert_array_equal(pixels.valid, expected[3] > 0)
    assert not pixels.valid.all()


def test_nodata_in_a_paletted_map_is_an_index_and_black_is_a_colour(tmp_path):
    indices = np.where(collar(), 0, noise(1) % 3).astype("uint8")
    path = write(tmp_path / "a.tif", indices, palette={0: (0, 0, 0), 1: (9, 0, 0), 2: (0, 9, 0)})
    assert valid_of(path).all()
    assert_array_equal(valid_of(path, nodata=2), indices[0] != 2)


def test_a_transparent_colour_hides_only_that_colour(tmp_path):
    values = noise(3)
    values[:, collar()] = 255
    values[0, 30] = 255
    Image.fromarray(np.moveaxis(values, 0, 2)).save(tmp_path / "a.png", transparency=(255, 255, 255))
    assert_array_equal(valid_of(tmp_path / "a.png"), ~collar())


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("png", "1"),
        ("png", "LA"),
        ("tif", "CMYK"),
        ("jpg", "CMYK"),
        ("bmp", "P"),
        ("pcx", "RGB"),
        ("ppm", "L"),
    ],
)
def test_other_modes_and_formats_open(tmp_path, kind, mode):
    picture().convert(mode).save(tmp_path / f"a.{kind}")
    scene = scene_of(tmp_path / f"a.{kind}")
    assert read_all(scene).valid.sum() == 40 * 60
    assert scene.files == (str(tmp_path / f"a.{kind}"),)
    assert scene.grid.transform is None


@pytest.mark.parametrize("kind", ["png", "ppm"])
def test_a_picture_has_a_transform_only_from_its_world_file(tmp_path, kind):
    picture().save(path := tmp_path / f"a.{kind}")
    assert all(scene_of(path).grid.transform is None for _ in range(20))  # Stray memory differs each time.
    path.with_suffix(".wld").write_text("2\n0\n0\n-2\n101\n499\n")
    assert tuple(scene_of(path).grid.transform)[:6] == (2, 0, 100, 0, -2, 500)


@pytest.mark.parametrize("kind", ["gif", "webp", "tif"])
def test_of_several_frames_the_first_is_read(tmp_path, kind):
    first = picture().quantize(16).convert("RGB")
    first.save(tmp_path / f"a.{kind}", save_all=True, append_images=[first.rotate(180)], lossless=True)
    assert_array_equal(read_all(scene_of(tmp_path / f"a.{kind}")).values, planes(first))


def test_an_rgba_array_gives_what_its_png_does(tmp_path):
    rgba = noise(4)
    rgba[3, collar()] = 0
    Image.fromarray(np.moveaxis(rgba, 0, 2)).save(tmp_path / "a.png")
    for scene in ArrayScene(rgba), scene_of(ArrayScene(rgba)), scene_of(tmp_path / "a.png"):
        assert labels_of(scene) == ["red", "green", "blue"]
        assert_array_equal(read_all(scene).values, rgba[:3])
        assert_array_equal(read_all(scene).valid, ~collar())


def test_a_fourth_band_that_is_not_bytes_is_alpha_only_if_it_looks_so():
    rgba = noise(4) / 255
    rgba[3] = ~collar()
    assert len(ArrayScene(rgba).bands) == 3
    for data in noise(4, dtype="uint16"), noise(4) - 150.0, np.where(noise(4) > 50, 200, 10):
        assert len(ArrayScene(data).bands) == 4


@pytest.mark.parametrize("dtype", [">u2", "float16", "int64", "longdouble"])
def test_arrays_honour_masks_and_options(dtype):
    values = np.ma.masked_equal(noise(5, dtype=dtype), 7)
    pixels = read_by_tiles(scene_of(ArrayScene(values, ~collar()), bands="3,1", nodata=9), (17, 23))
    assert_array_equal(pixels.values, values.data[[2, 0]])
    assert_array_equal(pixels.valid, ~collar() & ~np.isin(values.data[[2, 0]], (7, 9)).any(axis=0))


def test_an_array_on_a_grid_follows_the_rules_of_its_file(tmp_path):
    values = noise(5, dtype="int16")
    values[:, collar()] = 0
    values[:, 30, 30] = -1
    names = ("blue", "green", "red", "nir", "swir1")
    file = scene_of(write(tmp_path / "a.tif", values, nodata=-1, attributes={"descriptions": names}))
    array = ArrayScene(values, grid=file.grid, names=names, nodata=-1)
    assert array.bands == file.bands
    assert_array_equal(read_all(array).excluded, read_all(file).excluded)


@pytest.mark.parametrize(
    "arguments",
    [
        {"values": np.ones((3, 4))},
        {"values": np.ones((3, 0, 4))},
        {"values": np.ones((1, 3, 4), complex)},
        {"values": np.ones((1, 3, 4)), "valid": np.ones((4, 3))},
        {"values": np.ones((1, 3, 4)), "grid": Grid((4, 3))},
    ],
)
def test_unusable_arrays_are_refused(arguments):
    with pytest.raises(DataError, match="the array"):
        ArrayScene(**arguments)
