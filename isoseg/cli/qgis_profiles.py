"""Where QGIS keeps a user's profiles, and the one setting that switches a plugin on."""

import configparser
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from isoseg.errors import FileError
from isoseg.staging import Staging

_SERIES = ("QGIS3", "QGIS4")  # Each has profiles and settings of its own.


def find_profiles(wanted: str | None) -> list[Path]:
    """The folders of the profile that is named, or else of the one that each QGIS opens with."""
    roots = [root for root in _roots() if root.is_dir()] or _roots()[:1]
    if wanted is None:
        return [root / _opening_profile(root) for root in roots]
    found = [root / wanted for root in roots] if Path(wanted).name == wanted else []
    found = [folder for folder in found if folder.is_dir()] or [Path(wanted).expanduser().absolute()]
    if not found[0].is_dir():
        raise FileError(
            f"there is no QGIS profile {wanted}; give `profile` the folder that QGIS shows under "
            "Settings > User Profiles > Open Active Profile Folder"
        )
    return found[:1] if Path(wanted).is_absolute() else found


def _roots() -> list[Path]:
    if custom := os.environ.get("QGIS_CUSTOM_CONFIG_PATH"):
        return [Path(custom, "profiles")]
    if sys.platform == "win32":
        data = Path(os.environ["APPDATA"])
    elif sys.platform == "darwin":
        data = Path.home() / "Library" / "Application Support"
    else:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return [data / "QGIS" / series / "profiles" for series in _SERIES]


def _opening_profile(root: Path) -> str:
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error, UnicodeError):
        settings.read(root / "profiles.ini", encoding="utf-8")
    core = settings["core"] if settings.has_section("core") else {}
    keys = ["defaultProfile"] if core.get("selectionPolicy") == "1" else ["lastProfile", "defaultProfile"]
    names = (_unescaped(core[key]) for key in keys if core.get(key))
    return next((name for name in names if (root / name).is_dir()), "default")


def _unescaped(value: str) -> str:
    """Qt 5 writes é as \\xe9, and quotes a value that holds a comma."""
    return re.sub(r"\\x([0-9a-f]{1,4})", lambda code: chr(int(code[1], 16)), value.strip('"'))


def switch_on(plugin: str, profile: Path) -> None:
    """Tick a plugin in the profile's settings, and leave every other byte of them as it is."""
    folder = profile / ("qgis.org" if sys.platform == "darwin" else "QGIS")
    files = [file for series in _SERIES if (file := folder / f"{series}.ini").exists()]
    series = _SERIES[1] if _SERIES[1] in profile.parts else _SERIES[0]
    for file in {*files, folder / f"{series}.ini"}:
        file = file.resolve()  # Settings are often links into a folder of dotfiles.
        with Staging(overwrite=True) as staging:
            draft = staging.draft(file)
            draft.write_bytes(_with_plugin_on(file.read_bytes() if file.exists() else b"", plugin.encode()))
            if file.exists():
                shutil.copymode(file, draft)  # They may hold passwords.


def _with_plugin_on(settings: bytes, plugin: bytes) -> bytes:
    newline = b"\r\n" if b"\r\n" in settings else b"\n"
    entry = plugin + b"=true" + newline
    section = re.search(rb"(?m)^(\[PythonPlugins\]\r?\n)((?:(?!\[).*\n?)*)", settings)
    if section is None:
        return settings + newline + b"[PythonPlugins]" + newline + entry
    others = re.sub(rb"(?m)^" + plugin + rb" *=.*\n?", b"", section[2])
    return settings[: section.end(1)] + entry + others + settings[section.end() :]
