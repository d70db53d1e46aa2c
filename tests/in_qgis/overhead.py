"""Time classify through QGIS and on the command line: python tests/in_qgis/overhead.py [RASTER...]"""

import subprocess
import sys
import tempfile
from pathlib import Path

from launch import CHECKS, install_in, qgis_python

with tempfile.TemporaryDirectory() as home:
    command = [
        qgis_python() or sys.exit("QGIS is not installed"),
        CHECKS / "stopwatch.py",
        home,
        *sys.argv[1:],
    ]
    sys.exit(subprocess.run(command, env=install_in(Path(home))).returncode)
