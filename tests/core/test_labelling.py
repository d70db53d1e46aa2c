import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from isoseg.core import Labeller, class_covariances, nearest

RULES = ["euclidean", "mahalanobis", "likelihood"]


@pytest.fixture
def classes():
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(5, 3, 3))
    covariances = roots @ roots.transpose(0, 2, 1) + np.eye(3)
    return rng.normal(0, 3, (3, 2000)).astype(np.float32), rng.normal(0, 3, (5, 3)), covariances


@given(
    n=st.integers(0, 300),
    d=st.integers(1, 20),
    k=st.sampled_from([1, 2, 12, 256, 300]),
    order=st.sampled_from("CF"),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_nearest_is_the_argmin_with_ties_to_the_lowest(n, d, k, order, dtype):
    rng = np.random.default_rng([n, d, k])
    features, centres = rng.integers(0, 4, (d, n)), rng.integers(0, 4, (k, d))
    labels = nearest(np.array(features, dtype, order=order), centres)
    assert labels.dtype == (np.uint8 if k <= 256 else np.int32)
    assert np.array_equal(labels, cdist(features.T, centres, "sqeuclidean").argmin(axis=1))


@pytest.mark.parametrize("rule", RULES)
def test_a_pixels_result_does_not_depend_on_its_place(classes, rule):
    features, centres, covariances = classes
    labeller = Labeller(centres, covariances, rule)
    labels, confidence = labeller.label_with_confidence(features)
    assert np.array_equal(pickle.loads(pickle.dumps(labeller)).label(features), labels)
    for part in (slice(1, 2), slice(7, 140), slice(63, None), slice(None, None, -3)):
        part_labels, part_confidence = labeller.label_with_confidence(features[:, part])
        assert np.array_equal(part_labels, labels[part])
        assert np.array_equal(part_confidence, confidence[part])


def assert_agrees(labeller, features, scores, ratio):
    """`scores` (n, k) are lowest for the right class; `ratio` turns the lowest two into 1 - confidence."""
    labels, confidence = labeller.label_with_confidence(features)
    expected = 1 - ratio(*np.sort(scores, axis=1).T[:2])
    clear = expected > 0.01
    assert np.array_equal(labels[clear], scores.argmin(axis=1)[clear])
    assert confidence.dtype == np.float32
    np.testing.assert_allclose(confidence, expected, atol=5e-3)


def test_euclidean_confidence_compares_the_two_nearest_centres(classes):
    features, centres, _ = classes
    assert_agrees(Labeller(centres), features, cdist(features.T, centres), np.divide)


def test_mahalanobis_agrees_with_scipy_at_unit_volume(classes):
    features, centres, covariances = classes
    inverses = [np.linalg.inv(shape) * np.cbrt(np.linalg.det(shape)) for shape in covariances]
    columns = [cdist(features.T, [c], "mahalanobis", VI=vi) for c, vi in zip(centres, inverses, strict=True)]
    assert_agrees(Labeller(centres, covariances, "mahalanobis"), features, np.hstack(columns), np.divide)


def test_likelihood_agrees_with_scipy(classes):
    features, centres, covariances = classes
    columns = [
        -multivariate_normal(c, s).logpdf(features.T) for c, s in zip(centres, covariances, strict=True)
    ]
    labeller = Labeller(centres, covariances, "likelihood")
    assert_agrees(labeller, features, np.transpose(columns), lambda first, second: np.exp(first - second))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("noise", [0, 0.1])
def test_flat_classes_and_repeated_features_do_no_harm(rule, noise):
    truth = np.arange(300) % 3
    value = truth + np.random.default_rng(0).normal(0, noise, 300) * (truth > 0)
    features = np.array([value, value, np.ones(300)], np.float32)
    centres = np.array([[0, 0, 1], [1, 1, 1], [2, 2, 1]])
    labeller = Labeller(centres, class_covariances(features.T, centres), rule)
    labels, confidence = labeller.label_with_confidence(features)
    assert np.array_equal(labels, truth)
    assert confidence.min() > 0.1


def test_a_lone_class_is_certain(classes):
    features, centres, _ = classes
    assert (Labeller(centres[:1]).label_with_confidence(features)[1] == 1).all()


def test_class_covariances_are_about_the_centres_and_ignore_a_hot_pixel(classes):
    features, centres, _ = classes
    labels = nearest(features, centres)
    offsets = [features[:, labels == c] - centre[:, None] for c, centre in enumerate(centres)]
    expected = [part @ part.T / part.shape[1] for part in offsets]
    with_hot_pixel = np.vstack([features.T, np.full((1, 3), 1e6, np.float32)])
    np.testing.assert_allclose(class_covariances(with_hot_pixel, centres), expected, atol=1e-9)


def test_centres_of_another_width_are_refused(classes):
    with pytest.raises(ValueError, match="do not fit 3 features"):
        nearest(classes[0], np.zeros((2, 4)))
