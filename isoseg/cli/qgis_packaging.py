"""The plugin as QGIS takes it: a folder in a profile, or a ZIP file."""

import json
import shutil
import sys
from importlib.resources import files
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import isoseg
from isoseg.cli.qgis_dialogs import describe_dialogs
from isoseg.cli.qgis_profiles import switch_on
from isoseg.errors import FileError, OptionError
from isoseg.staging import Staging

PLUGIN = "isoseg_qgis"  # QGIS imports it by this name, which must not hide the library's.

_METADATA = f"""\
[general]
name=isoseg
version={isoseg.__version__}
description=Unsupervised land-cover classification with ISODATA
about=Processing algorithms that classify imagery, then clean, name, assess and vectorise the map. \
They run the isoseg command, which is installed apart from QGIS.
author=The isoseg developers
qgisMinimumVersion=3.22
qgisMaximumVersion=4.99
supportsQt6=True
hasProcessingProvider=yes
category=Raster
tags=isodata,unsupervised,classification,clustering,land cover,remote sensing
icon=icon.svg
"""


def _plugin_files() -> dict[str, bytes]:
    sources = (files("isoseg") / "qgis_plugin").iterdir()
    return {
        **{file.name: file.read_bytes() for file in sources if file.name.endswith((".py", ".svg"))},
        "metadata.txt": _METADATA.encode(),
        "dialogs.json": json.dumps(describe_dialogs(), indent=1).encode(),
    }


def install_plugin(profile: Path) -> Path:
    """Replace any earlier copy in `profile` with one that runs this very isoseg. Returns its folder."""
    # -P keeps QGIS's working folder, whatever it holds, off the import path.
    command = json.dumps([sys.executable, "-P", "-m", "isoseg"])
    contents = _plugin_files() | {"command.json": command.encode()}
    folder = profile / "python" / "plugins" / PLUGIN
    try:
        if folder.is_symlink():
            folder.unlink()
        with Staging(overwrite=True) as staging:
            for name, content in contents.items():
                staging.draft(folder / name).write_bytes(content)
        for stale in [item for item in folder.iterdir() if item.name not in contents]:
            shutil.rmtree(stale) if stale.is_dir() else stale.unlink()
        switch_on(PLUGIN, profile)
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"cannot install in {profile}: {error.strerror}; check permissions there") from None
    return folder


def zip_plugin(path: str, *, overwrite: bool) -> None:
    """It names no path on this machine, since it may be for another."""
    if not path.lower().endswith(".zip"):
        raise OptionError(f"QGIS would not offer {path} for installing; end the name in .zip")
    with Staging(overwrite=overwrite) as staging, ZipFile(staging.draft(path), "w", ZIP_DEFLATED) as archive:
        for name, content in sorted(_plugin_files().items()):
            archive.writestr(f"{PLUGIN}/{name}", content)
