"""What each format's first release wrote still opens, whole. Never regenerate these files.

scene.tif is a corner of the sample scene. Each model was fitted on it, and made the map of its name.
"""

import json
from pathlib import Path

import pytest
from making import read

import isoseg

STORED = Path(__file__).parent
MODELS = sorted(STORED.glob("format_*/*.json"))
each_model = pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")


@each_model
def test_a_model_loses_nothing(path, tmp_path):
    isoseg.Model.load(path).save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(path.read_bytes())


@each_model
def test_a_model_still_makes_its_map(path, tmp_path):
    isoseg.predict(STORED / "scene.tif", tmp_path / "map.tif", model=path)
    # Another kind of CPU may round a pixel on a border the other way.
    assert (read(tmp_path / "map.tif") == read(path.with_suffix(".tif"))).mean() > 0.998


@each_model
def test_a_map_keeps_its_steps(path):
    first = isoseg.info(path.with_suffix(".tif")).to_dict()["steps"][0]
    assert (first["command"], first["inputs"]) == ("classify", ["../scene.tif"])


def test_a_named_map_keeps_its_names_its_model_and_the_places_that_named_it(tmp_path):
    named = STORED / "format_1" / "named.tif"
    classes = isoseg.info(named).to_dict()["classes"]
    assert [(item["name"], item["color"], item["pixels"]) for item in classes] == [
        ("água", "#30679d", 2842),
        ("R&D <land>", "#af9d79", 2278),
    ]
    isoseg.name(named, tmp_path / "map.tif", table={1: "sea"}, save_model=tmp_path / "model.json")
    assert isoseg.Model.load(tmp_path / "model.json").class_of_cluster == (1, 1, 2, 2)
    with pytest.raises(isoseg.IsosegError, match="named this map"):
        isoseg.assess(named, reference=named.with_name("points.csv"))
