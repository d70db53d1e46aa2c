"""Labelled points, polygons and rasters, placed on a map's grid."""
