"""Work on finished maps and samples: naming, accuracy, polygons and tuning."""
