"""The QGIS plugin: Processing algorithms that run the isoseg command.

`isoseg qgis` copies this folder into QGIS, with metadata.txt and dialogs.json. There it runs on
QGIS's own Python, 3.9 or later, so it imports only qgis and the standard library.
"""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .provider import Plugin

    return Plugin()
