"""Runs in QGIS's Python: each line names a check and a folder, and is answered with the failure."""

import faulthandler
import json
import os
import sys
import traceback
from importlib import import_module
from pathlib import Path

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # QGIS and GDAL print too.
faulthandler.enable()
import_module("startup")

from qgis.core import QgsProject  # noqa: E402

for line in sys.stdin:
    name, folder = json.loads(line)
    module, check = name.split(".")
    faulthandler.dump_traceback_later(90, exit=True)
    try:
        getattr(import_module(module), check)(Path(folder))
        failure = ""
    except Exception as error:
        in_check = error.__traceback__.tb_next
        failure = "".join(
            traceback.TracebackException(type(error), error, in_check, capture_locals=True).format()
        )
    QgsProject.instance().clear()
    faulthandler.cancel_dump_traceback_later()
    print(json.dumps(failure), file=answers, flush=True)
os._exit(0)  # QGIS is apt to crash as Python tears it down.
