"""Runs each function in checks/ as a test, all in one real QGIS."""

import ast
import json
import os
import subprocess

import pytest
from in_qgis.launch import CHECKS, install_in, qgis_python

NAMES = [
    f"{file.stem}.{node.name}"
    for file in sorted(CHECKS.glob("*.py"))
    for node in ast.parse(file.read_bytes()).body
    if isinstance(node, ast.FunctionDef) and node.name.startswith("check_")
]


class Qgis:
    def __init__(self, python, home):
        self._command, self._environment = [python, CHECKS / "serve.py"], install_in(home)
        self._log, self._process = home / "log.txt", None

    def run(self, name, folder):
        """What went wrong, or an empty text."""
        if self._process is None:
            with self._log.open("wb") as log:
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
                self._process = subprocess.Popen(self._command, env=self._environment, text=True, **pipes)
        print(json.dumps([name, str(folder)]), file=self._process.stdin, flush=True)
        if answer := self._process.stdout.readline():
            return json.loads(answer)
        self.close()
        return f"QGIS crashed or hung:\n{self._log.read_text(errors='replace')[-4000:]}"

    def close(self):
        if self._process is not None:
            self._process.communicate()
            self._process = None


@pytest.fixture(scope="session")
def qgis(tmp_path_factory):
    python = qgis_python()
    if python is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("QGIS is not installed; install it, or name its Python in ISOSEG_QGIS_PYTHON")
    running = Qgis(python, tmp_path_factory.mktemp("profile"))
    yield running
    running.close()


@pytest.mark.parametrize("name", NAMES)
def test_in_qgis(qgis, name, tmp_path):
    folder = tmp_path / "São Tomé, 森林 & co"
    folder.mkdir()
    if failure := qgis.run(name, folder):
        pytest.fail(failure, pytrace=False)
