"""Each example runs, and finds what its generated data hold."""

import runpy
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Runs a script in an empty folder, and returns its variables."""
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    yield lambda name: runpy.run_path(str(EXAMPLES / name))
    plt.close("all")


def test_segment_photo(example):
    assert np.unique(example("segment_photo.py")["labels"]).tolist() == list(range(1, 9))
    assert Path("photo_regions.png").exists()


def test_messy_table(example):
    ours, *_ = example("messy_table.py")["scores"].values()
    assert ours > 0.95 and Path("customer_profiles.png").exists()


def test_machine_states(example):
    found = example("machine_states.py")
    assert sorted(found["names"]) == sorted(found["STATES"]) and found["accuracy"] > 0.98


def test_lsm_compaction(example):
    plan = example("lsm_compaction.py")["plan"]
    assert len(plan) == 5 and plan.files.sum() == 150
    assert list(plan.action == "compact now") == list(plan.reads > 10)
