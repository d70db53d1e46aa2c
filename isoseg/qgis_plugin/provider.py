"""The entry in the Processing toolbox, and its one setting."""

from __future__ import annotations

import json
from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithm import COMMAND_SETTING, ICON, Algorithm


class Plugin:
    def __init__(self) -> None:
        self._provider: Provider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider("isoseg")
        self._provider = None


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "isoseg"

    def name(self) -> str:
        return "isoseg"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def load(self) -> bool:
        setting = Setting(
            self.name(), COMMAND_SETTING, "Path of the isoseg command", "", valuetype=Setting.FILE
        )
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        ProcessingConfig.addSetting(setting)
        setting.read()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(COMMAND_SETTING)

    def loadAlgorithms(self) -> None:
        for dialog in json.loads(Path(__file__).with_name("dialogs.json").read_bytes()):
            self.addAlgorithm(Algorithm(dialog))

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "png"]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "geojson"]

    def supportsNonFileBasedOutput(self) -> bool:
        return False
