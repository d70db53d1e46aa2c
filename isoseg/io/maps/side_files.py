"""Class names and colours in the forms that GDAL and QGIS read: NAME.tif.aux.xml and NAME.qml."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from isoseg.errors import DataError
from isoseg.legend import Legend, MapClass
from isoseg.results import ClassArea

_INTEGER, _REAL, _TEXT = "0", "1", "2"
_NAME_USAGE, _VALUE_USAGE = "2", "5"
# An attribute table's columns, with GDAL's codes for their types and uses.
_COLUMNS = (
    ("Value", _INTEGER, _VALUE_USAGE),
    ("Count", _REAL, "1"),  # A count may not fit GDAL's 32-bit integers.
    ("Name", _TEXT, _NAME_USAGE),
    ("Red", _INTEGER, "6"),
    ("Green", _INTEGER, "7"),
    ("Blue", _INTEGER, "8"),
    ("Hectares", _REAL, "0"),
)
_LARGEST_CATEGORY = 65_535  # Category names are a list with a place for every value from 0.


def aux_path(raster: Path) -> Path:
    return raster.with_name(raster.name + ".aux.xml")


def style_path(raster: Path) -> Path:
    return raster.with_suffix(".qml")


def stale_paths(raster: Path) -> list[Path]:
    """Overviews, masks, statistics and tables that other programs leave beside a raster."""
    endings = (".ovr", ".ovr.aux.xml", ".aux", ".msk", ".msk.ovr", ".vat.dbf", ".vat.cpg")
    return [raster.with_name(raster.name + ending) for ending in endings]


def write_side_files(raster: Path, classes: Sequence[ClassArea]) -> None:
    for path, root in ((aux_path(raster), _aux(raster, classes)), (style_path(raster), _style(classes))):
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(path, encoding="utf-8")


def _aux(raster: Path, classes: Sequence[ClassArea]) -> Element:
    # GDAL has put here whatever the raster's own format cannot hold.
    written = aux_path(raster)
    root = ElementTree.parse(written).getroot() if written.exists() else Element("PAMDataset")
    band = root.find("PAMRasterBand")
    if band is None:
        band = SubElement(root, "PAMRasterBand", band="1")
    names = {item.value: item.name for item in classes}
    if min(names) >= 0 and max(names) <= _LARGEST_CATEGORY:
        categories = SubElement(band, "CategoryNames")
        for value in range(max(names) + 1):
            SubElement(categories, "Category").text = names.get(value, "")
    band.append(_attribute_table(classes))
    return root


def _attribute_table(classes: Sequence[ClassArea]) -> Element:
    table = Element("GDALRasterAttributeTable", tableType="thematic")
    columns = _COLUMNS if classes[0].hectares is not None else _COLUMNS[:-1]
    for index, column in enumerate(columns):
        definition = SubElement(table, "FieldDefn", index=str(index))
        for tag, text in zip(("Name", "Type", "Usage"), column, strict=True):
            SubElement(definition, tag).text = text
    for index, item in enumerate(classes):
        row = SubElement(table, "Row", index=str(index))
        for cell in (item.value, item.pixels, item.name, *item.rgb, item.hectares)[: len(columns)]:
            SubElement(row, "F").text = str(cell)
    return table


def _style(classes: Sequence[ClassArea]) -> Element:
    root = Element("qgis", version="3.22.0", styleCategories="Symbology", isoseg=_checksum(classes))
    renderer = SubElement(SubElement(root, "pipe"), "rasterrenderer", type="paletted", band="1", opacity="1")
    palette = SubElement(renderer, "colorPalette")
    for item in classes:
        SubElement(
            palette, "paletteEntry", value=str(item.value), color=item.color, alpha="255", label=item.name
        )
    return root


def _checksum(classes: Sequence[MapClass]) -> str:
    return str(zlib.crc32(ascii([(item.value, item.name, item.color) for item in classes]).encode()))


def read_style(raster: Path, *, only_if_edited: bool = False) -> Legend:
    """The classes in the QGIS style beside a raster, if it has one with a palette."""
    path = style_path(raster)
    if not path.is_file():
        return ()
    try:
        root = ElementTree.parse(path).getroot()
        classes = tuple(
            MapClass(int(float(entry["value"])), entry.get("label", ""), entry["color"].lower())
            for entry in (element.attrib for element in root.iter("paletteEntry"))
        )
        return () if only_if_edited and root.get("isoseg") == _checksum(classes) else classes
    except ElementTree.ParseError, KeyError, ValueError:
        raise DataError(f"the style {path} is damaged; save it again from QGIS, or delete it") from None


def names_in_dataset(dataset: Element) -> dict[int, str]:
    """Class names by value, from the category names and attribute table in GDAL's XML."""
    names = {value: item.text for value, item in enumerate(dataset.iter("Category"))}
    fields = [
        (item.findtext("Name", "").lower(), item.findtext("Type"), item.findtext("Usage"))
        for item in dataset.iter("FieldDefn")
    ]
    texts = [i for i, (_, kind, _) in enumerate(fields) if kind == _TEXT]
    name_columns = [i for i in texts if fields[i][2] == _NAME_USAGE] or texts
    value_columns = [
        i for i, (name, _, usage) in enumerate(fields) if usage == _VALUE_USAGE or name == "value"
    ]
    for index, row in enumerate(dataset.iter("Row") if name_columns else ()):
        value = int(float(row[value_columns[0]].text or index)) if value_columns else index
        names[value] = row[name_columns[0]].text or names.get(value)
    return {value: name for value, name in names.items() if name}
