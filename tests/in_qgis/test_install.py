"""isoseg qgis install and zip, which need no QGIS."""

import ast
import configparser
import json
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from isoseg.cli.process import run
from isoseg.options.commands import COMMANDS

PLUGIN = Path("python/plugins/isoseg_qgis")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setenv("APPDATA", str(tmp_path / "Roaming"))
    for name in ("XDG_DATA_HOME", "QGIS_CUSTOM_CONFIG_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def profiles(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    folder = home / ".local/share/QGIS/QGIS3/profiles"
    (folder / "default/QGIS").mkdir(parents=True)
    return folder


@pytest.fixture
def archive(home):
    assert run(["qgis", "zip"]) == 0
    with ZipFile(home / "isoseg_qgis.zip") as file:
        return {name: file.read(name) for name in file.namelist()}


def installed_in(folder):
    return {file.parents[3] for file in folder.rglob("metadata.txt")}


@pytest.mark.parametrize(
    ("platform", "data", "vendor"),
    [
        ("linux", ".local/share", "QGIS"),
        ("darwin", "Library/Application Support", "qgis.org"),
        ("win32", "Roaming", "QGIS"),
    ],
)
def test_each_system_has_its_place(home, monkeypatch, platform, data, vendor):
    with monkeypatch.context() as patch:
        patch.setattr("isoseg.cli.qgis_profiles.sys", type("sys", (), {"platform": platform}))
        assert run(["qgis", "install"]) == 0
    profile = home / data / "QGIS/QGIS3/profiles/default"
    assert (profile / vendor / "QGIS3.ini").read_text().split() == ["[PythonPlugins]", "isoseg_qgis=true"]
    command = json.loads((profile / PLUGIN / "command.json").read_bytes())
    assert subprocess.check_output([*command, "--version"]).startswith(b"isoseg ")


@pytest.mark.parametrize(
    ("settings", "chosen"),
    [
        ("[core]\ndefaultProfile=caf\\xe9\n", "café"),
        ("[core]\ndefaultProfile=default\nlastProfile=café\n", "café"),
        ("[core]\ndefaultProfile=default\nlastProfile=café\nselectionPolicy=1\n", "default"),
        ("[core]\ndefaultProfile=deleted\n", "default"),
        ("damaged", "default"),
    ],
)
def test_the_profile_is_the_one_that_qgis_opens_with(profiles, settings, chosen):
    (profiles / "café").mkdir()
    (profiles / "profiles.ini").write_text(settings, encoding="utf-8")
    assert run(["qgis", "install"]) == 0
    assert installed_in(profiles) == {profiles / chosen}


def test_qgis_4_gets_it_too(home, profiles):
    newer = home / ".local/share/QGIS/QGIS4/profiles/default"
    newer.mkdir(parents=True)
    assert run(["qgis", "install"]) == 0
    assert installed_in(home) == {profiles / "default", newer}
    assert "isoseg_qgis=true" in (newer / "QGIS/QGIS4.ini").read_text()


def test_a_profile_by_name_or_folder(home, profiles, capsys):
    for folder in (profiles / "work", home / "portable"):
        folder.mkdir()
    assert run(["qgis", "install", "--profile", "work"]) == 0
    assert run(["qgis", "install", "--profile", str(home / "portable")]) == 0
    assert run(["qgis", "install", "--profile", "wrok"]) == 1
    assert "no QGIS profile wrok" in capsys.readouterr().err
    assert installed_in(home) == {profiles / "work", home / "portable"}


def test_installing_again_changes_one_line_of_the_settings(profiles):
    file = profiles / "default/QGIS/QGIS3.ini"
    before = (
        b"[UI]\r\nstate=@ByteArray(\\0\xff)\r\n\r\n[PythonPlugins]\r\nisoseg_qgis=false\r\nother=true\r\n"
    )
    before += b"\r\n[z]\r\nisoseg_qgis=false"
    file.write_bytes(before)
    file.chmod(0o600)
    assert run(["qgis", "install"]) == 0
    stale = profiles / "default" / PLUGIN / "dropped.py"
    stale.touch()
    assert run(["qgis", "install"]) == 0
    assert file.read_bytes() == before.replace(b"false", b"true", 1)
    assert file.stat().st_mode & 0o777 == 0o600 and not stale.exists()


def test_the_zip_suits_any_machine(home, archive):
    metadata = configparser.ConfigParser()
    metadata.read_string(archive["isoseg_qgis/metadata.txt"].decode())
    assert [metadata["general"][f"qgis{end}Version"] for end in ("Minimum", "Maximum")] == ["3.22", "4.99"]
    assert not any(sys.prefix.encode() in content for content in archive.values())
    assert run(["qgis", "zip"]) == 1
    assert run(["qgis", "zip", "--overwrite"]) == 0
    assert run(["qgis", "zip", "-o", "plugin.tif"]) == 2


def test_the_plugin_needs_only_qgis_and_the_grammar_of_python_3_9(archive):
    sources = [content for name, content in archive.items() if name.endswith(".py")]
    nodes = [node for source in sources for node in ast.walk(ast.parse(source, feature_version=(3, 9)))]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    assert {name.partition(".")[0] for name in modules} - sys.stdlib_module_names == {"qgis", "processing"}


def test_the_dialogs_offer_every_option(archive):
    for dialog in json.loads(archive["isoseg_qgis/dialogs.json"]):
        offered = {field["keyword"] for field in dialog["fields"]}
        assert offered == {"output", *COMMANDS[dialog["command"]].options.specs()} - {"each"}
