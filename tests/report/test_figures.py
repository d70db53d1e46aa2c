"""The public figures: what they draw, and what they take."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import linkage
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

import isoseg
from isoseg import figures
from isoseg.errors import DataError, OptionError

OF_CLASSES = [figures.signatures, figures.radar, figures.dendrogram, figures.scatter, figures.separability]


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def table():
    return pd.DataFrame(make_blobs(240, 3, centers=4, random_state=2)[0], columns=["$a$", "b", "c"])


@pytest.fixture(scope="module")
def fitted(table):
    options = {"algorithm": "classic", "initial_clusters": 1, "split_std": 1.5, "merge_distance": 1}
    return isoseg.ISODATA(4, max_iter=40, **options).fit(table)


def of_classes(ax):
    return [line for line in ax.lines if line.get_gid()]


def test_signatures_are_the_means_from_labels_an_estimator_or_its_centres(table, fitted):
    for arguments in [(table, fitted.labels_), (table, fitted), (fitted,)]:
        ax = figures.signatures(*arguments, ax=Figure().add_subplot())
        means = [line.get_ydata() for line in of_classes(ax)]
        np.testing.assert_allclose(means, table.groupby(fitted.labels_).mean(), atol=1e-6)
        np.testing.assert_allclose(ax.lines[-1].get_ydata(), table.mean(), atol=1e-6)
        assert [label.get_text() for label in ax.get_xticklabels()] == list(table)


def test_a_models_signatures_match_with_and_without_its_scene(mapped, olinda):
    model = isoseg.Model.load(mapped / "model.json")
    for arguments in [(model,), (olinda, model)]:
        ax = figures.signatures(*arguments, ax=Figure().add_subplot())
        np.testing.assert_allclose([line.get_ydata() for line in of_classes(ax)], model.means, rtol=0.1)


@pytest.mark.parametrize("projection", [None, "polar"])
def test_a_radar_measures_in_standard_deviations(table, fitted, projection):
    ax = figures.radar(table, fitted, ax=Figure().add_subplot(projection=projection))
    lengths = np.array([np.hypot(*line.get_data())[:-1] for line in of_classes(ax)])
    scores = (table.groupby(fitted.labels_).mean() - table.mean()) / table.std(ddof=0)
    np.testing.assert_allclose(5 * (lengths - 0.5), scores, atol=1e-9)


def test_a_dendrogram_of_centres_has_scipys_heights(fitted, ax):
    heights = [fork[1, 0] for fork in figures.dendrogram(fitted, ax=ax).collections[0].get_segments()]
    np.testing.assert_allclose(sorted(heights), linkage(fitted.cluster_centers_, "average")[:, 2])


@pytest.mark.parametrize("embedding", ["pca", "tsne", "umap"])
def test_a_scatter_keeps_groups_apart(table, fitted, ax, embedding):
    if embedding == "umap":
        pytest.importorskip("umap", reason="the umap extra is not installed")
    groups = [
        line.get_xydata() for line in of_classes(figures.scatter(table, fitted, embedding=embedding, ax=ax))
    ]
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    assert len(labels) == len(table) and silhouette_score(np.concatenate(groups), labels) > 0.5


def test_history_marks_the_iterations_that_split(fitted, ax):
    figures.history(fitted, ax=ax)
    lines = {line.get_label(): line for line in ax.lines}
    splits = [n for n, step in enumerate(fitted.history_, 1) if any(e.kind == "split" for e in step.events)]
    assert splits and list(lines["split"].get_xdata()) == splits
    assert list(ax.lines[0].get_ydata()) == [step.count for step in fitted.history_]


def test_snapshots_run_from_the_first_centres_to_the_last(table, mapped, ax):
    flat = table.to_numpy()[:, :2]
    fitted = isoseg.ISODATA(4, initial_clusters=1).fit(flat)
    for where in (ax, Figure().subplots(1, 3)):
        panels = figures.snapshots(fitted, flat, ax=where)
        np.testing.assert_allclose(panels[0].lines[1].get_xydata(), [flat.mean(axis=0)])
        np.testing.assert_allclose(panels[-1].lines[1].get_xydata(), fitted.cluster_centers_)
    panels = figures.snapshots(isoseg.Model.load(mapped / "model.json"), most=2, ax=Figure().add_subplot())
    assert len(panels[-1].lines[1].get_xdata()) == 6


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("draw", OF_CLASSES)
def test_names_stay_text(draw, table, awkward_names, ax):
    assert draw(table, np.resize(awkward_names, len(table)), ax=ax) is ax
    ax.figure.draw_without_rendering()  # As mathematics, one of the names would not parse.
    texts = [*(ax.get_legend().get_texts() if ax.get_legend() else []), *ax.get_yticklabels()]
    assert set(awkward_names) <= {text.get_text() for text in texts}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("draw", OF_CLASSES)
def test_one_column_one_class_and_gaps_are_drawn(draw, ax):
    draw([[1.0], [np.nan], [1.0]], [7, 7, 7], ax=ax).figure.draw_without_rendering()
    assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()


def test_refusals_say_what_to_give(table, fitted, ax):
    for error, message, call in [
        (DataError, "needs data", lambda: figures.separability(fitted, ax=ax)),
        (DataError, "needs data", lambda: figures.scatter(table, ax=ax)),
        (DataError, "one label for each", lambda: figures.radar(table, [1, 2], ax=ax)),
        (DataError, "numeric columns", lambda: figures.radar(table.assign(b="x"), fitted.labels_, ax=ax)),
        (DataError, "fitted ISODATA", lambda: figures.history(isoseg.ISODATA(), ax=ax)),
        (OptionError, "pca, tsne", lambda: figures.scatter(table, fitted, embedding="mds", ax=ax)),
    ]:
        with pytest.raises(error, match=message):
            call()
