"""Starting a real, headless QGIS whose profile is a temporary one with the plugin installed."""

import os
import subprocess
import sys
from pathlib import Path

CHECKS = Path(__file__).with_name("checks")


def qgis_python():
    """The interpreter that ISOSEG_QGIS_PYTHON names, or else a system one that has QGIS, or None."""
    if named := os.environ.get("ISOSEG_QGIS_PYTHON"):
        return named
    for folder in ("/usr/bin", *os.get_exec_path()):
        python = Path(folder, "python3")
        if (
            python.exists()
            and not subprocess.run([python, "-c", "import qgis"], capture_output=True).returncode
        ):
            return str(python)
    return None


def install_in(home):
    """Install the plugin for a new user, and return the environment in which their QGIS runs."""
    environment = os.environ | {
        "QGIS_CUSTOM_CONFIG_PATH": str(home),
        "XDG_CONFIG_HOME": str(home),
        "XDG_DATA_HOME": str(home),
        "QT_QPA_PLATFORM": "offscreen",
        "PROJ_NETWORK": "OFF",
        "ISOSEG_PYTHON": sys.executable,
    }
    install = [sys.executable, "-m", "isoseg", "qgis", "install"]
    subprocess.run(install, env=environment, check=True, capture_output=True)
    return environment
