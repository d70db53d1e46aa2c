import json
import shutil
import zipfile

import numpy as np
import pytest
from imagery import NORTH, WEST, collar, labels_of, noise, pixels_of, read_all, reasons, scene_of, write
from numpy.testing import assert_array_equal

from isoseg.errors import DataError, FileError

SHAPE = (36, 60)
CLOUD = "flagged as cloud, shadow or defective by the quality band"
OLI_ID = "LC08_L2SP_190028_20200801_20200914_02_T1"
METRES = dict.fromkeys(["B02", "B03", "B04", "B08"], 10) | dict.fromkeys(["B01", "B09", "B10"], 60)
MSI = ["B01", "B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B09", "B10", "B11", "B12"]
MSI_REFLECTANCE = [band for band in MSI if band not in ("B09", "B10")]
JP2 = {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}


def band(seed=0, step=1):
    return noise(1, (SHAPE[0] // step, SHAPE[1] // step), "uint16", seed)


def scalings(scene):
    return {(round(band.scale, 9), round(band.offset, 9)) for band in scene.bands.used}


def landsat(
    folder, product=OLI_ID, bands=("SR_B1", "SR_B2", "SR_B3", "SR_B4", "SR_B5", "SR_B6", "SR_B7", "ST_B10")
):
    """Rows 30 to 35 are dilated cloud, cirrus, cloud, shadow that is also "clear", snow and water."""
    for seed, name in enumerate((*bands, "QA_RADSAT", "SR_QA_AEROSOL")):
        write(folder / f"{product}_{name}.TIF", band(seed) * ~collar(SHAPE))
    quality = np.where(collar(SHAPE), 1, 21824).astype("uint16")
    quality[30:] = np.array([21762, 54596, 22280, 23888, 30048, 21952])[:, None]
    write(folder / f"{product}_QA_PIXEL.TIF", quality[None])
    write(folder / f"{product}_thumb_small.jpeg", noise(3), driver="JPEG")
    groups = {"LEVEL2_SURFACE_REFLECTANCE_PARAMETERS": ("2.75e-05", "-0.2")} if "_L2" in product else {}
    groups["LEVEL1_RADIOMETRIC_RESCALING"] = "2.0000E-05", "-0.100000"
    lines = [f'LANDSAT_PRODUCT_ID = "{product}"']
    for group, factors in groups.items():
        pairs = zip(("MULT", "ADD"), factors, strict=True)
        keys = [f"REFLECTANCE_{kind}_BAND_{n} = {factor}" for kind, factor in pairs for n in range(1, 10)]
        lines += [f"GROUP = {group}", *keys, f"END_GROUP = {group}"]
    (folder / f"{product}_MTL.txt").write_text("\n".join(lines))
    return folder


def safe(parent, level, offset):
    """The first 6 rows are cloud, and the next 6 snow."""
    root = parent / f"S2B_MSI{level}_20230820T100559_N0509_R022_T33TWM_20230820T130000.SAFE"
    granule = root / "GRANULE" / f"{level}_T33TWM_A033711_20230820T101010"

    def image(name, metres, values):
        stem = (
            f"R{metres}m/T33TWM_20230820T100559_{name}_{metres}m"
            if level == "L2A"
            else f"T33TWM_20230820T100559_{name}"
        )
        write(granule / "IMG_DATA" / f"{stem}.jp2", values, transform=pixels_of(metres), **JP2)

    for seed, name in enumerate(MSI):
        finest = METRES.get(name, 20)
        for metres in {finest, 60} if level == "L2A" else {finest}:
            image(name, metres, band(seed, metres // 10))
    image("TCI", 10, noise(3, SHAPE))
    write(granule / "QI_DATA" / "MSK_DETFOO_B02.jp2", band(), **JP2)
    flags = np.zeros((3, 6, 10), "uint8")
    flags[0, 0, :5] = flags[1, 0, 5:] = flags[2, 1] = 1
    if offset:
        write(
            granule / "QI_DATA" / "MSK_CLASSI_B00.jp2",
            flags * (level == "L1C"),
            transform=pixels_of(60),
            **JP2,
        )
    else:
        ring = [(0, 0), (600, 0), (600, 60), (0, 60), (0, 0)]
        points = " ".join(f"{WEST + x} {NORTH - y}" for x, y in ring)
        (granule / "QI_DATA" / "MSK_CLOUDS_B00.gml").write_text(
            '<Mask xmlns:gml="http://www.opengis.net/gml/3.2"><gml:Polygon><gml:exterior><gml:LinearRing>'
            f'<gml:posList srsDimension="2">{points}</gml:posList>'
            "</gml:LinearRing></gml:exterior></gml:Polygon></Mask>"
        )
    if level == "L2A":
        classes = np.full((1, 18, 30), 4, "uint8")
        classes[0, :3], classes[0, 3:6] = np.tile([1, 3, 8, 9, 10], 6), np.tile([2, 5, 6, 7, 11], 6)
        image("SCL", 20, classes)
        image("WVP", 10, band())
    quantity, shift = ("BOA_", "BOA") if level == "L2A" else ("", "RADIO")
    offsets = "".join(
        f'<{shift}_ADD_OFFSET band_id="{n}">{offset}</{shift}_ADD_OFFSET>' for n in range(13) if offset
    )
    (root / f"MTD_MSI{level}.xml").write_text(
        f'<n1:Product xmlns:n1="urn:psd"><{quantity}QUANTIFICATION_VALUE unit="none">10000'
        f"</{quantity}QUANTIFICATION_VALUE>"
        f"<AOT_QUANTIFICATION_VALUE>1000.0</AOT_QUANTIFICATION_VALUE>{offsets}</n1:Product>"
    )
    return root


def pack(folder, kind):
    return shutil.make_archive(str(folder.parent / "packed"), kind, folder.parent, folder.name)


@pytest.mark.parametrize("given", ["folder", "tar", "gztar", "zip", "*_MTL.txt", "*.TIF", "*"])
def test_landsat_level_2_however_it_is_given(tmp_path, given):
    folder = landsat(tmp_path / "a product")
    source = (
        sorted(folder.glob(given)) if "*" in given else folder if given == "folder" else pack(folder, given)
    )
    before = set(tmp_path.rglob("*"))
    scene = scene_of(source)
    assert labels_of(scene) == [f"B{number}" for number in range(1, 8)]
    assert scalings(scene) == {(2.75e-5, -0.2)}
    assert reasons(scene) == {"fill or nodata": collar(SHAPE).sum(), CLOUD: 4 * 60}
    assert_array_equal(read_all(scene_of(source, quality_mask=False)).valid, ~collar(SHAPE))
    needed = (
        {source} if isinstance(source, str) else map(str, [*folder.glob("*MTL*"), *folder.glob("*PIXEL*")])
    )
    assert set(needed) <= set(scene.files) and set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("sensor", "files", "used", "red"),
    [
        ("LC09", "1 2 3 4 5 6 7 8 9 10 11", "1234567", "B4"),
        ("LE07", "1 2 3 4 5 6_VCID_1 6_VCID_2 7 8", "123457", "B3"),
        ("LT04", "1 2 3 4 5 6 7", "123457", "B3"),
        ("LM05", "1 2 3 4", "1234", "B2"),
        ("LM02", "4 5 6 7", "4567", "B5"),
    ],
)
def test_landsat_level_1_leaves_out_thermal_pan_and_cirrus(tmp_path, sensor, files, used, red):
    landsat(tmp_path, f"{sensor}_L1TP_190028_20200801_20200914_02_T1", [f"B{name}" for name in files.split()])
    scene = scene_of(tmp_path)
    assert labels_of(scene) == [f"B{number}" for number in used] and scalings(scene) == {(2e-5, -0.1)}
    assert labels_of(scene_of(tmp_path, bands="red")) == [red]


def test_band_files_keep_their_order_and_learn_their_scale(tmp_path, caplog):
    landsat(tmp_path)
    scene = scene_of([tmp_path / f"{OLI_ID}_SR_B5.TIF", str(tmp_path / "*_SR_B[23].TIF")])
    assert [band.common_name for band in scene.bands.used] == ["nir", "blue", "green"]
    assert scalings(scene) == {(2.75e-5, -0.2)} and "cloud is not masked" in caplog.text
    assert_array_equal(read_all(scene).valid, ~collar(SHAPE))


def test_two_scenes_in_a_folder_are_told_apart_by_their_metadata(tmp_path):
    landsat(landsat(tmp_path), "LT05_L1TP_190028_19900801_20200914_02_T1", ["B1", "B2"])
    with pytest.raises(DataError, match=r"2 scenes.*`each`"):
        scene_of(tmp_path)
    assert len(scene_of(tmp_path / f"{OLI_ID}_MTL.txt").bands) == 7


def test_in_a_time_series_cloud_leaves_a_gap_in_its_own_date_only(tmp_path):
    sources = [landsat(tmp_path / "cloudy"), write(tmp_path / "clear.tif", band())]
    pixels = read_all(scene_of(sources, keep_gaps=True))
    assert pixels.valid.all()
    assert np.isnan(pixels.values[:, 32, 40]).tolist() == [True] * 7 + [False]


@pytest.mark.parametrize("offset", [0, -1000])
@pytest.mark.parametrize("level", ["L1C", "L2A"])
def test_a_safe_as_a_folder_zipped_and_by_its_parts(tmp_path, level, offset):
    root = safe(tmp_path, level, offset)
    expected = []
    for name in MSI_REFLECTANCE:
        step = METRES.get(name, 20) // 10
        expected.append(band(MSI.index(name), step)[0].repeat(step, 0).repeat(step, 1))
    for source in root, pack(root, "zip"), next(root.glob("MTD*")), next(root.glob("GRANULE/*/IMG_DATA")):
        scene = scene_of(source)
        assert labels_of(scene) == MSI_REFLECTANCE and scalings(scene) == {(1e-4, offset / 1e4)}
        pixels = read_all(scene)
        assert_array_equal(pixels.values, expected)
        assert not pixels.valid[:6].any() and pixels.valid[6:].all()
    assert scalings(scene_of(sorted(root.glob("GRANULE/*/IMG_DATA/**/*B0[23]*"))[:2])) == {
        (1e-4, offset / 1e4)
    }


def stac(folder, assets, **properties):
    item = {"type": "Feature", "stac_version": "1.0.0", "id": "x", "properties": properties, "assets": assets}
    (folder / "item.json").write_text(json.dumps(item))
    return folder / "item.json"


@pytest.mark.parametrize(("applied", "offset"), [(True, 0), (False, -0.1)])
def test_a_stac_item_orders_scales_and_masks_its_local_assets(tmp_path, applied, offset):
    def asset(href, name):
        scaling = {"scale": 1e-4, "offset": -0.1, "nodata": 0}
        return {"href": href, "eo:bands": [{"common_name": name}], "raster:bands": [scaling]}

    for name in "w", "x", "y z", "thumb":
        write(tmp_path / f"{name}.tif", band())
    write(tmp_path / "classes.tif", np.where(collar(SHAPE), 9, 4).astype("uint8")[None])
    assets = {
        "nir": asset("./x.tif", "nir"),
        "red": asset("https://example.invalid/scene/y%20z.tif?sig=1", "red"),
        "blue": asset("https://example.invalid/scene/absent.tif", "blue"),
        "nir09": asset("w.tif", "nir09"),
        "scl": {"href": "classes.tif"},
        "thumbnail": {"href": "thumb.tif", "roles": ["thumbnail"]},
    }
    item = stac(tmp_path, assets, **{"earthsearch:boa_offset_applied": applied})
    for source in item, tmp_path:
        scene = scene_of(source)
        assert labels_of(scene) == ["red", "nir"] and scalings(scene) == {(1e-4, offset)}
        assert reasons(scene) == {CLOUD: collar(SHAPE).sum()} and str(item) in scene.files


def test_a_stac_1_1_item_describes_a_multiband_asset_in_another_folder(tmp_path):
    write(tmp_path / "data" / "image.tif", noise(2))
    bands = [{"name": name, "eo:common_name": name} for name in ("red", "nir")]
    (tmp_path / "items").mkdir()
    scene = scene_of(
        stac(tmp_path / "items", {"a": {"href": "../data/image.tif", "bands": bands, "raster:scale": 0.5}})
    )
    assert labels_of(scene) == ["red", "nir"] and scalings(scene) == {(0.5, 0)}


@pytest.mark.parametrize(
    ("assets", "cause"), [({"red": {"href": "gone.tif"}}, "download"), ({"red": {}}, "not a sound STAC item")]
)
def test_an_unusable_stac_item_is_refused(tmp_path, assets, cause):
    with pytest.raises(DataError, match=cause):
        scene_of(stac(tmp_path, assets))


def test_hls_uses_landsats_numbers_and_fmask(tmp_path):
    stem = "HLS.L30.T33TWM.2023227T095031.v2.0"
    for name in "B04", "B05", "B06", "B09", "B10", "SZA":
        write(tmp_path / f"{stem}.{name}.tif", band(), attributes={"scales": [1e-4]})
    flags = np.full((1, *SHAPE), 64, "uint8")
    flags[0, :6] = np.array([2, 4, 8, 16, 32, 255])[:, None]
    write(tmp_path / f"{stem}.Fmask.tif", flags)
    scene = scene_of(tmp_path)
    assert [band.common_name for band in scene.bands.used] == ["red", "nir", "swir16"]
    assert scalings(scene) == {(1e-4, 0)} and reasons(scene) == {CLOUD: 180, "fill or nodata": 60}


@pytest.mark.parametrize(
    ("names", "used"),
    [
        ("B12 B8A B08 B09 B02 cloud_mask classes_red", "B02 B08 B8A B12"),
        ("x_band10 x_band2 x_band1", "B1 B2 B10"),
        ("f_nir f_red_edge f_red f_thermal f_dsm", "red red_edge nir"),
    ],
)
def test_a_folder_of_band_named_files_is_ordered_and_left_unscaled(tmp_path, caplog, names, used):
    for name in names.split():
        write(tmp_path / f"{name}.tif", band())
    scene = scene_of(tmp_path)
    assert labels_of(scene) == used.split() and scalings(scene) == {(1, 0)} and "unscaled" in caplog.text


def test_a_zip_of_one_raster_opens_among_litter_and_previews(tmp_path):
    image = write(tmp_path / "a.tif", noise())
    with zipfile.ZipFile(tmp_path / "a.ZIP", "w", zipfile.ZIP_DEFLATED) as file:
        file.write(image, "export/São José/a.tif")
        for junk in "__MACOSX/export/._a.tif", "export/.DS_Store", "export/a.jpg", "readme.txt":
            file.writestr(junk, "junk")
    scene = scene_of(tmp_path / "a.ZIP")
    assert_array_equal(read_all(scene).values, noise())
    assert scene.files == (str(tmp_path / "a.ZIP"),)


def test_of_several_rasters_in_an_archive_one_must_be_chosen(tmp_path):
    for seed, name in enumerate(("north.tif", "south.tif")):
        write(tmp_path / "tiles" / name, noise(seed=seed))
    packed = pack(tmp_path / "tiles", "zip")
    with pytest.raises(DataError, match=r"north\.tif.*`subdataset`"):
        scene_of(packed)
    assert_array_equal(read_all(scene_of(packed, subdataset="south.tif")).values, noise(seed=1))


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(DataError, match="no raster"):
        scene_of(tmp_path)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_a_truncated_archive_is_refused(tmp_path, kind):
    packed = tmp_path / pack(landsat(tmp_path / "product"), kind)
    packed.write_bytes(packed.read_bytes()[: packed.stat().st_size // 2])
    with pytest.raises(FileError, match="truncated"):
        scene_of(packed)


def test_a_quality_band_in_a_stack_masks_and_is_not_clustered(tmp_path):
    values = noise(4, SHAPE, "uint16")
    values[3] = np.where(collar(SHAPE), 9, 4)
    path = write(tmp_path / "export.tif", values, attributes={"descriptions": ["B2", "B3", "B4", "SCL"]})
    assert labels_of(scene_of(path)) == ["B2", "B3", "B4"]
    assert reasons(scene_of(path)) == {CLOUD: collar(SHAPE).sum()}
    assert reasons(scene_of(path, quality_mask=False)) == {}


def test_a_quality_file_as_the_mask_is_read_by_its_own_rule(tmp_path):
    folder = landsat(tmp_path / "product")
    stack = write(tmp_path / "stack.tif", noise(3, SHAPE))
    masked = scene_of(stack, mask=folder / f"{OLI_ID}_QA_PIXEL.TIF")
    assert_array_equal(read_all(masked).valid, read_all(scene_of(folder)).valid)
    own = write(tmp_path / "clear_from_QA_PIXEL.tif", (~collar(SHAPE))[None].astype("uint8"))
    assert_array_equal(read_all(scene_of(stack, mask=own)).valid, ~collar(SHAPE))


def test_a_band_missing_from_a_download_is_named(tmp_path, caplog):
    folder = landsat(tmp_path)
    (folder / f"{OLI_ID}_SR_B5.TIF").unlink()
    assert len(scene_of(folder).bands) == 6
    assert "no file for B5" in caplog.text
