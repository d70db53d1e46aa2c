"""The command as a subprocess: finding it, its environment, its errors, and Cancel."""

import json
import os
import threading
from pathlib import Path
from unittest import mock

import processing
from kit import (
    OLINDA,
    PYTHON,
    QUICK,
    Feedback,
    cli,
    command_replaced,
    command_set_to,
    project,
    refusal,
    run,
    stripes,
    write,
)
from qgis import utils
from qgis.core import QgsApplication

# Like the command under Windows's Cancel, this dies with its draft on disk.
STUBBORN = """
import os, signal, sys, time
from pathlib import Path
signal.signal(signal.SIGTERM, {on_cancel})
output = Path(next(word for word in sys.argv if word.startswith("--output=")).partition("=")[2])
draft = output.with_name(".isoseg-" + os.environ["ISOSEG_DRAFT_TAG"])
draft.mkdir(parents=True)
(draft / output.name).write_text("half a map")
print("progress: Writing 50%", file=sys.stderr, flush=True)
time.sleep(600)
"""


class CancelsAtOnce(Feedback):
    def __init__(self, first=lambda: None):
        super().__init__()
        self._first = first

    def setProgressText(self, text):
        threading.Timer(0.1, lambda: (self._first(), self.cancel())).start()


def children():
    return [pid for file in Path("/proc/self/task").glob("*/children") for pid in file.read_text().split()]


def check_errors_are_the_commands_own(folder):
    message = refusal("classify", INPUT=str(OLINDA), CLASSES="três")
    assert message.startswith("--classes must be a count") and "três" in message


def check_notes_reach_the_log(folder):
    values, feedback = stripes(), Feedback()
    values[:, :5] = 0
    run("classify", feedback, INPUT=str(write(folder / "scene.tif", values)), **QUICK)
    assert any("scene.tif" in note and "--" in note for note in feedback.notes), feedback.notes


def check_a_crash_is_reported(folder):
    with command_replaced(folder, "import numpy_is_missing"):
        message = refusal("classify", INPUT=str(OLINDA))
    assert "status 1" in message and "numpy_is_missing" in message


def check_qgis_variables_are_withheld(folder):
    variables = {"PYTHONHOME": "/qgis", "PYTHONPATH": "/qgis", "PROJ_LIB": "/qgis", "GDAL_DATA": "/qgis"}
    telling = "import json, os, sys; sys.exit('isoseg: error: ' + json.dumps(list(os.environ)))"
    with mock.patch.dict(os.environ, variables | {"AWS_REGION": "here"}), command_replaced(folder, telling):
        seen = json.loads(refusal("classify", INPUT=str(OLINDA)))
    assert "AWS_REGION" in seen and not variables.keys() & seen


def check_cancel(folder):
    endless = {"N_INIT": 100_000, "REPORT": str(folder / "report.html")}
    results = run("classify", CancelsAtOnce(), INPUT=str(OLINDA), OUTPUT=str(folder / "map.tif"), **endless)
    assert (results, children(), list(folder.iterdir()), project.count()) == ({}, [], [], 0)


def check_cancel_by_a_hard_kill(folder):
    with command_replaced(folder, STUBBORN.format(on_cancel="signal.SIG_DFL")):
        run("classify", CancelsAtOnce(), INPUT=str(OLINDA), OUTPUT=str(folder / "new" / "er" / "map.tif"))
    assert (children(), [file.name for file in folder.iterdir()]) == ([], ["mock isoseg"])


def check_cancel_insists_and_spares_other_jobs(folder):
    (folder / ".isoseg-earlier").mkdir()
    feedback = CancelsAtOnce(first=(folder / ".isoseg-later").mkdir)
    with command_replaced(folder, STUBBORN.format(on_cancel="signal.SIG_IGN")):
        run("classify", feedback, INPUT=str(OLINDA), OUTPUT=str(folder / "map.tif"))
    assert children() == []
    assert sorted(file.name for file in folder.glob(".isoseg-*")) == [".isoseg-earlier", ".isoseg-later"]


def check_a_wrong_setting(folder):
    (folder / "notes.txt").write_text("not a program")
    with command_set_to(folder / "notes.txt"):
        assert "cannot be run" in refusal("classify", INPUT=str(OLINDA))
        (folder / "notes.txt").unlink()
        assert "Providers > isoseg" in refusal("classify", INPUT=str(OLINDA))


def check_install_from_zip(folder):
    """QGIS unpacks the file over the installed plugin, which then has no record of the command."""
    from pyplugin_installer.unzip import unzip

    plugins, scene = Path(utils.plugin_paths[0]), str(write(folder / "scene.tif", stripes()))
    cli("qgis", "zip", "-o", folder / "plugin.zip", as_json=False)
    assert utils.unloadPlugin("isoseg_qgis")
    assert QgsApplication.processingRegistry().algorithmById("isoseg:classify") is None
    (plugins / "isoseg_qgis").rename(folder / "installed")
    try:
        unzip(str(folder / "plugin.zip"), str(plugins))
        assert utils.loadPlugin("isoseg_qgis") and utils.startProcessingPlugin("isoseg_qgis")
        with mock.patch.dict(os.environ, {"PATH": str(folder), "HOME": str(folder)}):
            message = refusal("classify", INPUT=scene)
        assert "pip install" in message and "Providers > isoseg" in message
        with mock.patch.dict(os.environ, {"PATH": str(Path(PYTHON).parent)}):
            processing.run("isoseg:classify", {"INPUT": scene, "OUTPUT": str(folder / "map.tif"), **QUICK})
        assert (folder / "map.tif").exists()
    finally:
        cli("qgis", "install", as_json=False)
