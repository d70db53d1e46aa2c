"""Each algorithm gives the command's result, and loads it styled."""

import html
from pathlib import Path

import numpy as np
import processing
from kit import (
    OLINDA,
    QUICK,
    TEMPORARY,
    Feedback,
    add_raster,
    add_scratch,
    cli,
    legend,
    legend_in,
    loaded,
    pixels,
    place,
    project,
    refusal,
    run,
    stripes,
    stripes_map,
    write,
)
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelOutput,
    QgsProcessingOutputHtml,
    QgsVectorLayer,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source

NAMES = ["<b>R&D</b>", "森林", "=1+1"]


def assert_same_map(results, expected):
    assert np.array_equal(pixels(results["OUTPUT"]), pixels(expected["output"]))
    assert legend(loaded(results["OUTPUT"])) == legend_in(expected)


def rows(layer):
    return [(feature.geometry().asWkt(), feature.attributes()) for feature in layer.getFeatures()]


def categories(layer):
    return [
        (item.value(), item.label(), item.symbol().color().name()) for item in layer.renderer().categories()
    ]


def labelled_points(row):
    points = [(f"POINT ({place(10.5 + 20 * i, row + 0.5)})", name) for i, name in enumerate(NAMES)]
    return add_scratch("Point?crs=EPSG:32633&field=cover:string", points)


def check_classify_and_predict(folder):
    feedback, scene = Feedback(), add_raster(OLINDA, "Olinda")
    results = run("classify", feedback, INPUT=scene, SAVE_MODEL=TEMPORARY, CONFIDENCE=TEMPORARY)
    expected = cli("classify", OLINDA, "-o", folder / "cli.tif", "--confidence", folder / "sure.tif")
    assert_same_map(results, expected)
    assert np.array_equal(pixels(loaded(results["CONFIDENCE"]).source()), pixels(folder / "sure.tif"))
    assert loaded(results["OUTPUT"]).name() == "Olinda classes"
    assert "Labelling" in feedback.stages
    assert len(set(feedback.percents)) > 2 and feedback.percents == sorted(feedback.percents)
    again = run("predict", INPUT=scene, MODEL=results["SAVE_MODEL"], OUTPUT=str(folder / "-again é.tif"))
    assert_same_map(again, expected)


def check_every_kind_of_parameter(folder):
    values = {"CLASSES": "4-6", "BANDS": "1-4", "SMOOTH": 0, "SEED": 3, "CLIP": 1.5, "SCALING": "robust"}
    values |= {"CONNECTIVITY": "4", "GUESS": False, "FILL_GAPS": True, "CO": "COMPRESS=LZW|PREDICTOR=2"}
    feedback = Feedback()
    results = run("classify", feedback, INPUT=str(OLINDA), **values)
    flags = "--classes=4-6 --bands=1-4 --smooth=0 --seed=3 --clip=1.5 --scaling=robust --connectivity=4"
    flags += " --no-guess --fill-gaps --co=COMPRESS=LZW --co=PREDICTOR=2"
    assert_same_map(results, cli("classify", OLINDA, "-o", folder / "cli.tif", *flags.split()))
    assert set(flags.split()) <= set(feedback.commands[0].split())


def check_an_output_left_empty_is_not_loaded(folder):
    """As batch mode passes it."""
    feedback, scene = Feedback(), str(write(folder / "scene.tif", stripes()))
    assert list(run("classify", feedback, INPUT=scene, CONFIDENCE="", REPORT="", **QUICK)) == ["OUTPUT"]
    assert feedback.errors == []


def check_report(folder):
    results = run("classify", INPUT=str(write(folder / "scene.tif", stripes())), REPORT=TEMPORARY, **QUICK)
    assert "Class 3" in Path(results["REPORT"]).read_text(encoding="utf-8")
    # The results viewer lists the outputs of this type.
    classify = QgsApplication.processingRegistry().algorithmById("isoseg:classify")
    assert isinstance(classify.outputDefinition("REPORT"), QgsProcessingOutputHtml)


def check_clean(folder):
    source, _ = stripes_map(folder)
    results = run("clean", INPUT=add_raster(source), MIN_AREA="780")
    assert_same_map(results, cli("clean", source, "-o", folder / "cli.tif", "--min-area", 780))
    assert not np.array_equal(pixels(results["OUTPUT"]), pixels(source))


def check_name_from_a_table(folder):
    source, _ = stripes_map(folder)
    table = folder / "names.csv"
    table.write_text("class,name,color\n1,Água,#0000ff\n2,Mata,\n3,Mata,\n", encoding="utf-8")
    results = run("name", INPUT=add_raster(source), TABLE=str(table))
    assert_same_map(results, cli("name", source, "-o", folder / "cli.tif", "--table", table))
    assert [row[1] for row in legend(loaded(results["OUTPUT"]))] == ["Água", "Mata"]


def check_name_from_drawn_points_then_assess(folder):
    source, _ = stripes_map(folder)
    naming = labelled_points(row=20)
    named = loaded(run("name", INPUT=add_raster(source), REFERENCE=naming, FIELD="cover")["OUTPUT"])
    assert [row[1] for row in legend(named)] == NAMES

    checks = folder / "checks.gpkg"
    processing.run("native:savefeatures", {"INPUT": labelled_points(row=30), "OUTPUT": str(checks)})
    page = Path(run("assess", INPUT=named, REFERENCE=str(checks), FIELD="cover")["OUTPUT"])
    printed = cli("assess", named.source(), "--reference", checks, "--field", "cover", as_json=False)
    assert NAMES[0] in printed and html.escape(printed) in page.read_text(encoding="utf-8")

    # A map that has been restyled still knows which points named it.
    named.renderer().setLabel(1, "Other")
    assert "named this map" in refusal("assess", INPUT=named, REFERENCE=naming, FIELD="cover")
    assert "Give “Reference" in refusal("assess", INPUT=named)


def check_points_labelled_in_qgis_name_the_map(folder):
    shown = add_raster(stripes_map(folder)[0])
    points = loaded(run("points", INPUT=shown)["OUTPUT"])
    points.startEditing()
    for point in points.getFeatures():
        point["class"] = NAMES[point["map_class"] - 1]
        points.updateFeature(point)
    unsaved = run("name", INPUT=shown, REFERENCE=points)
    assert points.commitChanges()
    for results in (unsaved, run("name", INPUT=shown, REFERENCE=points)):
        assert [row[1] for row in legend(loaded(results["OUTPUT"]))] == NAMES


def check_name_from_a_raster_with_a_legend(folder):
    source, _ = stripes_map(folder)
    truth = add_raster(source, "truth")
    for value, name in enumerate(NAMES, 1):
        truth.renderer().setLabel(value, name)
    results = run("name", INPUT=add_raster(source), REFERENCE_RASTER=truth)
    assert [row[1] for row in legend(loaded(results["OUTPUT"]))] == NAMES


def check_points_and_polygons(folder):
    source, classes = stripes_map(folder)
    for command in ("points", "polygons"):
        layer = loaded(run(command, INPUT=add_raster(source))["OUTPUT"])
        cli(command, source, "-o", folder / f"{command}.gpkg")
        assert rows(layer) == rows(QgsVectorLayer(str(folder / f"{command}.gpkg"))) != []
        assert categories(layer) == legend_in(classes)
    sample = loaded(run("points", INPUT=str(source), RANDOM=True, PER_CLASS=4)["OUTPUT"])
    assert (sample.featureCount(), sample.renderer().type()) == (12, "singleSymbol")


def check_a_model_of_two_steps(folder):
    first, second = (QgsProcessingModelChildAlgorithm(f"isoseg:{name}") for name in ("classify", "clean"))
    first.setChildId("first")
    for name, value in {"INPUT": str(write(folder / "scene.tif", stripes())), **QUICK}.items():
        first.addParameterSources(name, [Source.fromStaticValue(value)])
    second.setChildId("second")
    second.addParameterSources("INPUT", [Source.fromChildOutput("first", "OUTPUT")])
    output = QgsProcessingModelOutput("final")
    output.setChildOutputName("OUTPUT")
    second.setModelOutputs({"final": output})
    model = QgsProcessingModelAlgorithm("two steps")
    model.addChildAlgorithm(first)
    model.addChildAlgorithm(second)
    model.updateDestinationParameters()
    processing.runAndLoadResults(model, {model.destinationParameterDefinitions()[0].name(): TEMPORARY})
    (layer,) = project.mapLayers().values()
    assert [row[1] for row in legend(layer)] == ["Class 1", "Class 2", "Class 3"]


def check_a_replaced_map_loses_its_old_legend_though_it_is_not_loaded_again(folder):
    source, _ = stripes_map(folder)
    shown = add_raster(source)
    shown.renderer().setLabel(1, "beach")
    values = {"INPUT": str(folder / "scene.tif"), "CLASSES": "2", "OUTPUT": str(source), "OVERWRITE": True}
    assert processing.run("isoseg:classify", values)["OUTPUT"] == str(source)
    assert [name for _, name, _ in legend(shown)] == ["Class 1", "Class 2"]


def check_points_that_are_being_edited_are_not_replaced(folder):
    values = {"INPUT": str(stripes_map(folder)[0]), "OUTPUT": str(folder / "points.gpkg")}
    layer = loaded(run("points", **values)["OUTPUT"])
    assert "--overwrite is “Overwrite”" in refusal("points", **values)
    layer.startEditing()
    assert "is being edited" in refusal("points", OVERWRITE=True, **values)
    layer.rollBack()


def check_equal_names_in_a_legend_merge(folder):
    shown = add_raster(stripes_map(folder)[0])
    for value, name in enumerate(["water", "water", "forest"], 1):
        shown.renderer().setLabel(value, name)
    assert [name for _, name, _ in legend(loaded(run("name", INPUT=shown)["OUTPUT"]))] == ["water", "forest"]


def check_a_turned_photo_is_mapped_as_qgis_draws_it(folder):
    scene = gdal.Open(str(stripes_map(folder)[0].with_name("scene.tif")))
    photo = gdal.GetDriverByName("MEM").Create("", 60, 40, 3)
    photo.WriteArray(scene.ReadAsArray())
    photo.SetMetadataItem("EXIF_Orientation", "6")
    gdal.GetDriverByName("JPEG").CreateCopy(str(folder / "photo.jpg"), photo)
    assert cli("info", folder / "photo.jpg")["rows"] == 60
    shown = add_raster(folder / "photo.jpg")
    assert loaded(run("classify", INPUT=shown, CLASSES="3")["OUTPUT"]).extent() == shown.extent()


def check_overwriting_a_loaded_map(folder):
    source, _ = stripes_map(folder)
    shown, before = add_raster(source), source.read_bytes()
    assert shown.dataProvider().block(1, shown.extent(), 60, 40).value(20, 50) == 3
    values = {"INPUT": str(folder / "scene.tif"), "CLASSES": "2", "OUTPUT": str(source)}
    assert "exists already" in refusal("classify", **values)
    assert source.read_bytes() == before
    run("classify", OVERWRITE=True, **values)
    assert len(legend(loaded(source))) == 2
    assert shown.dataProvider().block(1, shown.extent(), 60, 40).value(20, 50) == 2
