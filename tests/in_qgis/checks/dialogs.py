"""The real dialogs, which run their algorithms in the background."""

import re
import shlex

from kit import (
    QUICK,
    Feedback,
    add_raster,
    add_scratch,
    box,
    cli,
    command_replaced,
    legend,
    project,
    refusal,
    stripes,
    stripes_map,
    write,
)
from processing.core.ProcessingResults import resultsList
from processing.gui.AlgorithmDialog import AlgorithmDialog
from qgis.core import QgsApplication, QgsProcessingParameterDefinition, QgsRasterRange
from qgis.PyQt.QtCore import QEventLoop
from qgis.PyQt.QtWidgets import QTextEdit


def algorithm(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"isoseg:{name}")


def press_run(name, **values):
    dialog = AlgorithmDialog(algorithm(name))
    dialog.setParameters(values)
    dialog.runAlgorithm()
    while dialog.feedback is not None:
        QgsApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    assert dialog.results(), dialog.findChild(QTextEdit, "txtLog").toPlainText()


def check_everyday_parameters_come_first_with_the_commands_help(folder):
    advanced = QgsProcessingParameterDefinition.Flag.FlagAdvanced
    classify = algorithm("classify")
    parameters = classify.parameterDefinitions()
    everyday = [
        item.name() for item in parameters if not item.flags() & advanced and not item.isDestination()
    ]
    assert everyday[:3] == ["INPUT", "LAYERS", "CLASSES"] and "SEED" not in everyday
    manual = re.sub(r"\s+", " ", cli("classify", "--help", as_json=False))
    seed = classify.parameterDefinition("SEED")
    assert f"--seed N {seed.help()} Default: {seed.defaultValue()}." in manual


def check_an_untouched_dialog_changes_no_default(folder):
    source, _ = stripes_map(folder)
    add_raster(source)
    needed = {"predict": {"MODEL": str(folder / "model.json")}, "assess": {"REFERENCE_RASTER": str(source)}}
    given = {"predict": ["--output", "--model"], "assess": ["--reference"]}
    provider = QgsApplication.processingRegistry().providerById("isoseg")
    names = {item.name() for item in provider.algorithms()}
    assert names == {"classify", "predict", "clean", "name", "points", "assess", "polygons"}
    for name in names:
        dialog, feedback = AlgorithmDialog(algorithm(name)), Feedback()
        dialog.setParameters(needed.get(name, {}))
        values = dialog.createProcessingParameters()
        with command_replaced(folder, "raise SystemExit(1)"):
            refusal(name, feedback=feedback, **values)
        flags = [word.partition("=")[0] for word in shlex.split(feedback.commands[0])[2:-2]]
        assert flags == ["--progress", *given.get(name, ["--output"])]


def check_run_in_the_background(folder):
    scene = add_raster(write(folder / "scene.tif", stripes(), nodata=255))
    for band in (1, 2, 3):
        scene.dataProvider().setUserNoDataValue(band, [QgsRasterRange(7, 7)])
    area = add_scratch("Polygon?crs=EPSG:32633", [(box(0, 0, 60, 10),)])
    press_run("classify", INPUT=scene.id(), AOI=area.id(), **QUICK)
    (made,) = project.mapLayersByName("scene classes")
    assert (len(legend(made)), made.height()) == (3, 10)

    press_run("assess", INPUT=made.id(), REFERENCE_RASTER=made.id())
    assert resultsList.getResults()[-1].name == "Accuracy"
