"""Importing this starts QGIS without a window, and loads the plugins that its profile has switched on."""

import sys
from pathlib import Path

sys.path.append(str(Path(sys.prefix, "share", "qgis", "python")))  # conda's, when it is not activated.

from qgis import utils
from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt.QtCore import QSettings

QgsApplication.setOrganizationName("QGIS")
QgsApplication.setOrganizationDomain("qgis.org")
QgsApplication.setApplicationName("QGIS3")
application = QgsApplication([], True)
application.initQgis()
profile = Path(QgsApplication.qgisSettingsDirPath())
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(profile))

utils.plugin_paths = [str(profile / "python" / "plugins")]
sys.path += [*utils.plugin_paths, str(Path(QgsApplication.pkgDataPath(), "python", "plugins"))]

from processing.core.Processing import Processing  # noqa: E402

Processing.initialize()
utils.updateAvailablePlugins()
for plugin in utils.available_plugins:
    if QgsSettings().value(f"PythonPlugins/{plugin}", False, bool):
        assert utils.loadPlugin(plugin) and utils.startProcessingPlugin(plugin)
