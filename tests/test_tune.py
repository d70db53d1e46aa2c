import json
import shlex

import numpy as np
import pandas as pd
import pytest
from making import write
from matplotlib.figure import Figure
from sklearn import metrics
from sklearn.datasets import make_blobs

import isoseg
from isoseg.errors import DataError, FileError, OptionError


@pytest.fixture(scope="module")
def blobs():
    return make_blobs(900, 4, centers=5, random_state=3)[0]


@pytest.mark.parametrize(("groups", "columns"), [(3, 2), (7, 10), (11, 5)])
def test_it_recommends_the_true_count(groups, columns):
    rows, _ = make_blobs(800, columns, centers=groups, random_state=1)
    result = isoseg.tune(pd.DataFrame(rows), classes=(2, 13))
    assert result.command == f"isoseg.ISODATA(n_clusters={groups})"
    assert result.best.stability > 0.95 and result.best.holdout_agreement > 0.95


def test_scores_are_scikit_learns_for_the_estimators_labels(blobs):
    for trial in isoseg.tune(blobs.tolist(), classes=(2, 7), seed=5).trials:
        fitted = isoseg.ISODATA(trial.classes, random_state=5).fit(blobs)
        assert trial.error == pytest.approx(fitted.inertia_ / len(blobs), rel=1e-4)
        assert trial.silhouette == pytest.approx(metrics.silhouette_score(blobs, fitted.labels_))
        assert trial.davies_bouldin == pytest.approx(metrics.davies_bouldin_score(blobs, fitted.labels_))


def test_noise_is_unstable_fits_no_hold_out_and_is_said_to_be_doubtful():
    result = isoseg.tune(np.random.default_rng(0).normal(size=(200, 12)), classes=(8, 10))
    assert all(trial.stability < 0.5 and trial.holdout_agreement < 0.5 for trial in result.trials)
    assert all(trial.holdout_error > 1.1 for trial in result.trials)
    assert "there may be no groups" in result.reason


def test_a_grid_of_thresholds_finds_the_plateau(blobs):
    grid = {"split_std_grid": [0.3, 0.5, 1.5, 2], "merge_distance_grid": "0.1,3,4"}
    result = isoseg.tune(blobs, algorithm="classic", classes=8, **grid)
    assert len(result.trials) == 12 and len(result.plateau) >= 4
    assert {trial.classes for trial in result.plateau} == {5}
    assert eval(result.command).fit(blobs).n_clusters_ == 5
    panels = isoseg.figures.tuning(result, ax=Figure().add_subplot())
    drawn = [point for line in panels[0].lines[:-1] for point in line.get_xydata().tolist()]
    assert sorted(drawn) == [[index, trial.classes] for index, trial in enumerate(result.trials)]


def test_impossible_counts_are_left_out_with_a_note(blobs, caplog):
    result = isoseg.tune(blobs, classes=(2, 6), min_cluster_size=160)
    assert [trial.classes for trial in result.trials] == [2, 3, 4, 5] and "1 of the settings" in caplog.text


def test_the_recommended_command_makes_the_fit_that_was_scored(command, olinda, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = command("tune", olinda, "-k", "2-12", "-b", "1-5", "--seeds", 2, "-o", "t.svg", "--json")
    found = json.loads(out)
    assert status == 0 and "Silhouette" in (tmp_path / "t.svg").read_text("utf-8")
    assert [trial["classes"] for trial in found["trials"]] == list(range(2, 13))
    assert found["best"]["classes"] >= 5 and found["best"]["settings"] in found["plateau"]

    assert command(*shlex.split(found["command"])[1:], "--save-model", "m.json")[0] == 0
    fit = isoseg.Model.load("m.json").clustering
    assert fit.inertia / fit.sizes.sum() == pytest.approx(found["best"]["error"])


def test_a_scene_of_four_covers_gets_four_classes(command, tmp_path):
    rng = np.random.default_rng(0)
    covers = rng.uniform(500, 4000, (5, 4))[:, np.arange(120) // 30]
    scene = write(
        tmp_path / "scene.tif", (covers[:, None] + rng.normal(0, 60, (5, 80, 120))).astype(np.uint16)
    )
    status, out, _ = command("tune", scene, "-k", "2-8")
    assert status == 0 and "--classes 4 " in out


def test_refusals_name_the_cause(blobs, olinda, tmp_path):
    (tmp_path / "old.png").touch()
    for error, message, source, options in [
        (DataError, "missing or infinite", np.vstack([blobs, [np.inf] * 4]), {}),
        (DataError, "at least 10 rows", blobs[:5], {}),
        (DataError, "rows, columns", blobs[:, 0], {}),
        (OptionError, "`texture` is for scenes", blobs, {"texture": 3}),
        (OptionError, "give only one", blobs, {"split_std": 1, "split_std_grid": [1, 2]}),
        (OptionError, "at most 255", olinda, {"classes": (2, 300)}),
        (OptionError, "is a figure", olinda, {"output": tmp_path / "map.tif"}),
        (FileError, "exists already", olinda, {"output": tmp_path / "old.png"}),
    ]:
        with pytest.raises(error, match=message):
            isoseg.tune(source, **options)
