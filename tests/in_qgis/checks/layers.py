"""Layers are used as the project holds them."""

import numpy as np
import processing
from kit import (
    COLS,
    NORTH,
    QUICK,
    ROWS,
    WEST,
    Feedback,
    add_raster,
    add_scratch,
    box,
    classified,
    legend,
    loaded,
    pixels,
    polygon,
    project,
    refusal,
    run,
    stripes,
    stripes_map,
    write,
)
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingFeatureSourceDefinition,
    QgsRasterRange,
    QgsVectorLayer,
)

STRIPES = np.tile(np.repeat([1, 2, 3], COLS // 3), (ROWS, 1))
POLYGONS = "Polygon?crs=EPSG:32633"


def add_nodata(layer, *ends):
    for band in range(1, layer.bandCount() + 1):
        layer.dataProvider().setUserNoDataValue(band, [QgsRasterRange(ends[0], ends[-1])])
    return layer


def with_rows(values, fills):
    """Fill the top rows, each with its value."""
    values[..., : len(fills), :] = np.array(fills)[:, None]
    return values


def check_nodata_added_in_the_properties(folder):
    scene = add_nodata(add_raster(write(folder / "scene.tif", with_rows(stripes(), [7]))), 7)
    feedback = Feedback()
    labels = pixels(run("classify", feedback, INPUT=scene, **QUICK)["OUTPUT"])
    assert np.array_equal(labels, with_rows(STRIPES.copy(), [0]))
    assert str(folder) in feedback.commands[0]  # No copy was needed.


def check_nodata_added_beside_the_files_own(folder):
    path = write(folder / "scene.tif", with_rows(stripes(), [7, 255]), 255, names=["blue", "green", "red"])
    scene, feedback = add_nodata(add_raster(path), 7), Feedback()
    labels = pixels(run("classify", feedback, INPUT=scene, BANDS="red,green", **QUICK)["OUTPUT"])
    assert np.array_equal(labels, with_rows(STRIPES.copy(), [0, 0]))
    assert ".vrt" in feedback.commands[0]
    scene.dataProvider().setUseSourceNoDataValue(1, False)
    scene.dataProvider().setUserNoDataValue(2, [])
    assert [classified(scene, BANDS=band)[:2, 0].astype(bool).tolist() for band in "12"] == [[0, 1], [1, 0]]


def check_a_range_of_nodata(folder):
    path = write(folder / "scene.tif", with_rows(stripes(), [7, 9, 255]), 255, names=["blue", "green", "red"])
    labels = classified(add_nodata(add_raster(path), 5, 10), BANDS="red,green")
    assert np.array_equal(labels, with_rows(STRIPES.copy(), [0, 0, 0]))


def check_nodata_switched_off(folder):
    scene = add_raster(write(folder / "scene.tif", stripes(), nodata=105))
    for band in (1, 2, 3):
        scene.dataProvider().setUseSourceNoDataValue(band, False)
    assert np.array_equal(classified(scene), STRIPES)


def check_nodata_in_the_units_of_a_scaled_layer(folder):
    plain = write(folder / "plain.tif", with_rows(stripes(), [8]))
    gdal.Translate(str(folder / "scaled.tif"), str(plain), options="-a_scale 0.5")
    labels = classified(add_nodata(add_raster(folder / "scaled.tif"), 4))
    assert np.array_equal(labels, with_rows(STRIPES.copy(), [0]))


def check_a_layer_for_each_band_and_a_mask(folder):
    flat, band = np.full((1, ROWS, COLS), 50), with_rows(stripes(1), [7])
    first = add_raster(write(folder / "first.tif", flat))
    second = add_nodata(add_raster(write(folder / "second.tif", band)), 7)
    mask = add_nodata(add_raster(write(folder / "mask.tif", with_rows(flat, [1, 0, 9]))), 9)
    labels = classified(first, LAYERS=[first, second], MASK=mask)
    assert np.array_equal(labels, with_rows(STRIPES.copy(), [0, 0, 0]))


def check_crs_assigned_in_the_project(folder):
    scene = add_raster(write(folder / "scene.tif", stripes(), crs=None))
    own = QgsCoordinateReferenceSystem.fromProj("+proj=laea +lat_0=11 +lon_0=22 +datum=WGS84 +units=m")
    scene.setCrs(own)
    made = loaded(run("classify", INPUT=scene, **QUICK)["OUTPUT"])
    assert "+proj=laea +lat_0=11 +lon_0=22 " in made.crs().toProj()
    made.setCrs(QgsCoordinateReferenceSystem("EPSG:32634"))
    assert loaded(run("clean", INPUT=made)["OUTPUT"]).crs().authid() == "EPSG:32634"
    assert (
        loaded(run("classify", INPUT=scene, CRS="EPSG:32635", **QUICK)["OUTPUT"]).crs().authid()
        == "EPSG:32635"
    )


def check_geopackage_netcdf_and_zip(folder):
    scene, flat = (
        str(write(folder / "scene.tif", stripes())),
        str(write(folder / "flat.tif", stripes() * 0 + 9)),
    )
    package, options = folder / "two.gpkg", ["APPEND_SUBDATASET=YES", "TILE_FORMAT=PNG"]
    for table, source in (("flat", flat), ("cover", scene)):
        gdal.Translate(str(package), source, creationOptions=[*options, f"RASTER_TABLE={table}"])
    gdal.Translate(str(folder / "cube.nc"), scene)
    zipped = f"/vsizip/{folder}/scene.zip/scene.png"
    gdal.Translate(zipped, scene)
    for source in (f"GPKG:{package}:cover", f'NETCDF:"{folder}/cube.nc":Band2', zipped):
        assert np.array_equal(classified(add_raster(source)), STRIPES)


def check_a_raster_in_memory(folder):
    scene = write("/vsimem/scene.tif", stripes())
    assert np.array_equal(classified(add_raster(scene)), STRIPES)


def check_web_tiles(folder):
    tiles = add_raster("type=xyz&url=file:///no/tiles/{z}/{x}/{y}.png", "Basemap", "wms")
    message = refusal("classify", INPUT=tiles)
    assert "Basemap" in message and "Export it first" in message


def check_extents(folder):
    scene = add_raster(write(folder / "scene.tif", stripes()))
    extent = f"{WEST + 100},{WEST + 500},{NORTH - 300},{NORTH - 100}"
    assert np.array_equal(classified(scene, EXTENT=f"{extent} [EPSG:32633]"), STRIPES[10:30, 10:50])
    # The zone's southern twin differs only by a false northing.
    southern = f"{WEST + 100},{WEST + 500},{NORTH + 9_999_700},{NORTH + 9_999_900} [EPSG:32733]"
    assert np.array_equal(classified(scene, EXTENT=southern), STRIPES[10:30, 10:50])
    assert "not both" in refusal("classify", INPUT=scene, EXTENT=extent, AOI=add_scratch(POLYGONS, []))


def check_a_scratch_layer_with_a_twisted_polygon(folder):
    scene = add_raster(write(folder / "scene.tif", stripes()))
    drawn = add_scratch(f"{POLYGONS}&field=fid:string", [(polygon((0, 0), (60, 40), (60, 0), (0, 40)), "a")])
    labels = classified(scene, AOI=drawn)
    assert (labels[20, 5], labels[20, 55], labels[5, 30]) == (1, 3, 0)


def check_polygons_whole_selected_filtered_and_edited(folder):
    scene = add_raster(write(folder / "scene.tif", stripes()))
    drawn = add_scratch(POLYGONS, [(box(0, 0, 60, 10),), (box(0, 10, 60, 35),)])
    path = str(folder / "farms.gpkg")
    processing.run("native:reprojectlayer", {"INPUT": drawn, "TARGET_CRS": "EPSG:4326", "OUTPUT": path})
    farms = project.addMapLayer(QgsVectorLayer(f"{path}|layername=farms", "farms"))
    farms.selectByIds([2])
    assert np.array_equal(classified(scene, AOI=farms), STRIPES[:35])
    selected = QgsProcessingFeatureSourceDefinition(farms.id(), selectedFeaturesOnly=True)
    assert np.array_equal(classified(scene, AOI=selected), STRIPES[:25])
    farms.setSubsetString("fid = 1")
    assert np.array_equal(classified(scene, AOI=farms), STRIPES[:10])
    farms.setSubsetString("")
    farms.startEditing()
    farms.deleteFeature(1)
    assert np.array_equal(classified(scene, AOI=farms), STRIPES[:25])
    farms.rollBack()


def check_coordinates_on_a_plain_picture(folder):
    gdal.Translate(str(folder / "photo.png"), str(write(folder / "scene.tif", stripes())))
    (folder / "photo.png.aux.xml").unlink()
    photo = add_raster(folder / "photo.png")
    assert np.array_equal(classified(photo, EXTENT="10,50,-30,-10"), STRIPES[10:30, 10:50])
    made = loaded(run("classify", INPUT=photo, **QUICK)["OUTPUT"])
    assert loaded(run("polygons", INPUT=made)["OUTPUT"]).extent() == made.extent() == photo.extent()


def check_names_typed_into_the_legend(folder):
    source, _ = stripes_map(folder)
    shown, before = add_raster(source), source.read_bytes()
    shown.renderer().setLabel(1, "Mata & <capoeira>")
    cleaned = legend(loaded(run("clean", INPUT=shown)["OUTPUT"]))
    assert cleaned == legend(shown) and cleaned[0][1] == "Mata & <capoeira>"
    assert "is an input" in refusal("clean", INPUT=shown, OUTPUT=str(source), OVERWRITE=True)
    assert source.read_bytes() == before
