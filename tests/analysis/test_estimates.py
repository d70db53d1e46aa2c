import csv
import json
from collections import Counter

import numpy as np
import pytest
from affine import Affine
from labelling import ground, patches, write_table
from making import UTM, read, tiled, write

import isoseg
from isoseg.analysis.estimates import OUTSIDE, estimate

# Table 8 of Olofsson and others (2014): deforestation, forest gain, stable forest, stable non-forest.
SAMPLE = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
MAPPED_PIXELS = [200_000, 150_000, 3_200_000, 6_450_000]
HECTARES = [(21_158, 6_158), (11_686, 3_756), (285_770, 15_510), (581_386, 16_282)]


def test_the_worked_example_of_olofsson_and_others(tmp_path, command):
    equal_area = {"crs": "EPSG:3035", "transform": Affine(30, 0, 4_300_000, 0, -30, 3_200_000)}
    values = np.uint8([1, 2, 3, 4]).repeat(MAPPED_PIXELS).reshape(4000, 2500)
    source = write(tmp_path / "change.tif", values, compress="deflate", **equal_area, **tiled(512))
    mapped, true = np.divmod(np.arange(16).repeat(SAMPLE.ravel()), 4)
    x, y = ground(np.array([0, 80, 140, 1420])[mapped], np.arange(640), equal_area["transform"])
    points = write_table(tmp_path / "sample.csv", x=x, y=y, label=true + 1)
    arguments = "assess", source, "--reference", points, "--match", "values", "--probability-sample"
    found = json.loads(command(*arguments, "--json")[1])["estimates"]

    def figures(key):
        return np.array([(item[key]["value"], item[key]["margin"]) for item in found["classes"]])

    np.testing.assert_allclose(figures("area"), HECTARES, atol=0.6)
    assert figures("users_accuracy").round(2).tolist() == [
        [0.88, 0.07],
        [0.73, 0.10],
        [0.93, 0.04],
        [0.96, 0.02],
    ]
    assert figures("producers_accuracy")[:, 0].round(2).tolist() == [0.75, 0.85, 0.93, 0.96]
    assert figures("producers_accuracy")[:2, 1].round(4).tolist() == [0.2133, 0.2544]
    assert np.round(list(found["overall_accuracy"].values()), 4).tolist() == [0.9465, 0.0185]
    assert "21,158 ± 6,158" in command(*arguments)[1]


def test_intervals_cover_the_truth_when_strata_are_not_the_classes():
    rng = np.random.default_rng(0)
    strata = np.arange(4).repeat([500, 2000, 6000, 11_500])
    mapped = np.where(rng.random(20_000) < 0.7, strata % 2, 1 - strata % 2)
    true = np.where(rng.random(20_000) < 0.6 + 0.1 * strata, mapped, 1 - mapped)
    mapped[::10] = true[::10] = OUTSIDE
    inside = true != OUTSIDE
    wanted = [
        (true == 0).sum(),
        (true == mapped)[inside].mean(),
        (true[mapped == 0] == 0).mean(),
        (mapped[true == 0] == 0).mean(),
    ]
    members, hits = [np.flatnonzero(strata == stratum) for stratum in range(4)], []
    for _ in range(400):
        drawn = np.concatenate([rng.choice(own, 100) for own in members])
        counts = Counter(zip(strata[drawn], mapped[drawn], true[drawn], strict=True))
        found = estimate(counts, dict(enumerate(np.bincount(strata))), 2)
        values, margins = np.array([found.areas[0], found.overall, found.users[0], found.producers[0]]).T
        hits.append(np.abs(values - wanted) <= margins)
    np.testing.assert_allclose(np.mean(hits, axis=0), 0.95, atol=0.035)


@pytest.fixture
def labelled_sample(tmp_path):
    """A sample drawn on clusters, to assess the map that merges them. Cluster 4 is really water."""
    clusters = write(tmp_path / "clusters.tif", np.minimum(patches((90, 90), 9), 4), nodata=0)
    isoseg.name(clusters, tmp_path / "named.tif", table={1: "water", 2: "land", 3: "land", 4: "land"})
    with isoseg.points(clusters, tmp_path / "sample.csv", random=True).path.open(
        encoding="utf-8-sig"
    ) as file:
        rows = list(csv.DictReader(file))
    return [row | {"class": "water" if row["stratum"] in "14" else "land"} for row in rows]


def assessed(folder, rows):
    path = write_table(folder / "labelled.csv", **{key: [row[key] for row in rows] for key in rows[0]})
    return isoseg.assess(folder / "named.tif", reference=path)


def test_our_own_sample_is_recognised_and_weighted_by_its_strata(labelled_sample, tmp_path):
    clusters = read(tmp_path / "clusters.tif")
    result = assessed(tmp_path, labelled_sample)
    assert result.confusion.overall == 0.75
    assert result.estimates.overall.value == pytest.approx((clusters != 4).mean(), rel=1e-4)
    water = np.isin(clusters, (1, 4)).sum() * UTM["transform"].a ** 2 / 1e4
    assert result.estimates.areas[1].value == pytest.approx(water, rel=1e-3)


def test_a_spoilt_sample_gives_no_areas(labelled_sample, tmp_path, caplog):
    by_hand = labelled_sample[0] | {"stratum": "", "stratum_ha": ""}
    assert assessed(tmp_path, [*labelled_sample, by_hand]).estimates is None
    assert "not of its random sample" in caplog.text
    without_two = [row | {"class": ""} if row["stratum"] == "2" else row for row in labelled_sample]
    assert assessed(tmp_path, without_two).estimates is None
    assert "cover only" in caplog.text
