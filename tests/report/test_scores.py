"""Profiles and separability, against independent answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.decomposition import PCA

from isoseg.analysis.class_sample import ClassSample
from isoseg.analysis.embedding import Components
from isoseg.analysis.profiles import Profile
from isoseg.analysis.separability import class_silhouettes, davies_bouldin, jeffries_matusita, silhouettes
from isoseg.executor import Executor
from isoseg.reporting.scene_survey import View
from isoseg.tiles import Window, tiles_over


@given(st.integers(0, 999), st.integers(8, 300), st.integers(1, 5), st.sampled_from([0, 1e9]))
def test_silhouette_and_davies_bouldin_are_scikit_learns(seed, count, columns, offset):
    rng = np.random.default_rng(seed)
    labellings = [np.r_[0, 9, rng.integers(classes, size=count - 2)] for classes in (2, 5)]
    rows = (rng.normal(size=(count, columns)) + labellings[1][:, None]).round(2)
    for labels, ours in zip(labellings, silhouettes(rows + offset, labellings, Executor(2)), strict=True):
        np.testing.assert_allclose(ours, metrics.silhouette_samples(rows, labels), atol=1e-4)
        expected = metrics.davies_bouldin_score(rows, labels)
        assert davies_bouldin(rows + offset, labels) == pytest.approx(expected, rel=1e-3)


def test_equal_samples_of_unequal_classes_give_the_silhouette_of_the_whole():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 5000, p=[0.85, 0.1, 0.05])
    rows = rng.normal(size=(5000, 2)) * np.array([1, 0.2, 3])[labels, None] + 4 * labels[:, None]
    sample = ClassSample.of_table(rows, labels)
    ours = sample.shares @ class_silhouettes(sample)
    assert ours == pytest.approx(metrics.silhouette_score(rows, labels), abs=0.015)


def test_jeffries_matusita_is_the_integral_that_defines_it():
    rng = np.random.default_rng(0)
    groups = [rng.normal(size=(400, 2)) @ rng.normal(size=(2, 2)) + shift for shift in (0, 1, 3)]
    grid = np.moveaxis(np.mgrid[-12:14:0.04, -12:14:0.04], 0, -1)
    roots = [np.sqrt(stats.multivariate_normal(g.mean(0), np.cov(g.T, bias=True)).pdf(grid)) for g in groups]
    expected = [[((a - b) ** 2).sum() * 0.04**2 for a in roots] for b in roots]

    rows = np.concatenate(groups) * [1000, 0.001]
    rows = np.column_stack([rows, rows[:, 0], np.ones(1200)])  # A repeated band and a constant one.
    found = jeffries_matusita(ClassSample.of_table(rows, np.repeat([0, 1, 2], 400)))
    np.testing.assert_allclose(found, expected, atol=0.003)


@given(st.integers(0, 999), st.integers(1, 30))
def test_a_profile_is_numpys_with_gaps_left_out(seed, count):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(count, 4))
    values[1:][rng.random((count - 1, 4)) < 0.3] = np.nan
    expected = [np.nanmean(values, 0), np.nanstd(values, 0), *np.nanpercentile(values, [25, 50, 75], 0)]
    np.testing.assert_allclose(Profile.of(values), expected, atol=1e-12)


def test_components_are_scikit_learns():
    rows = np.random.default_rng(0).normal(size=(200, 4)) * [1, 5, 2, 3] + 7
    np.testing.assert_allclose(abs(Components.of(rows).project(rows)), abs(PCA(2).fit_transform(rows)))


@given(*[st.integers(0, 19)] * 2, *[st.integers(1, 20)] * 2, st.integers(1, 9), st.integers(1, 15))
def test_a_view_is_the_same_from_any_chunks(top, left, height, width, step, side):
    whole = np.arange(1600).reshape(40, 40)
    view = View(Window(top, left, top + height, left + width), step)
    found = np.full(view.shape, -1)
    for chunk in tiles_over(whole.shape, (side, side + 2)):
        if chunk.clipped(view.window).area:
            source, target = view.meet(chunk)
            found[target] = whole[chunk.slices][source]
    np.testing.assert_array_equal(found, whole[view.window.slices][::step, ::step])
