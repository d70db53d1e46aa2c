"""Results arrive in the project with the names and colours of their classes."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsSymbol,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor


class LegendRow(NamedTuple):
    value: int
    name: str
    color: str


def legend_of(layer: QgsRasterLayer) -> list[LegendRow]:
    renderer = layer.renderer()
    if not isinstance(renderer, QgsPalettedRasterRenderer):
        return []
    return [LegendRow(int(item.value), item.label, item.color.name()) for item in renderer.classes()]


def saved_legend(path: str) -> list[LegendRow]:
    """What a raster shows when it is dragged in."""
    return legend_of(QgsRasterLayer(path))


def refresh(layer: QgsMapLayer) -> None:
    """Show a file that has been replaced."""
    layer.reload()
    if legend_of(layer):
        style_map(layer)
    layer.triggerRepaint()


def style_map(layer: QgsRasterLayer) -> None:
    """Processing opens results without the style beside them."""
    layer.loadNamedStyle(str(Path(layer.source()).with_suffix(".qml")))


def style_features(layer: QgsVectorLayer, legend: list[LegendRow]) -> None:
    """Colour points or polygons as the map that they come from."""
    are_polygons = layer.geometryType() == QgsWkbTypes.GeometryType.PolygonGeometry
    # A random sample has no map_class, so that whoever labels it is not swayed.
    field = "class" if are_polygons else "map_class"
    present, categories = layer.uniqueValues(layer.fields().indexOf(field)), []
    rows = [row for row in legend if row.value in present]
    if not rows or len(rows) < len(present):
        return
    for row in rows:
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(row.color))
        if are_polygons:
            symbol.symbolLayer(0).setStrokeStyle(Qt.PenStyle.NoPen)  # Outlines would black out small patches.
        else:  # A point lies on its own colour.
            symbol.setSize(3)
            symbol.symbolLayer(0).setStrokeColor(QColor("white"))
            symbol.symbolLayer(0).setStrokeWidth(0.6)
        categories.append(QgsRendererCategory(row.value, symbol, row.name))
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))


class _Styler(QgsProcessingLayerPostProcessorInterface):
    # QGIS keeps only the C++ half of each.
    waiting: ClassVar[list[_Styler]] = []

    def __init__(self, style: Callable[[Any], None]) -> None:
        super().__init__()
        self._style = style
        self.waiting.append(self)

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        self._style(layer)
        layer.triggerRepaint()


def on_loading(path: str, context: QgsProcessingContext, style: Callable[[Any], None]) -> None:
    """Have `style` called with the layer, if QGIS is to load this output."""
    if context.willLoadLayerOnCompletion(path):
        context.layerToLoadOnCompletionDetails(path).setPostProcessor(_Styler(style))
