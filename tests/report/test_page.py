"""The report in a real browser."""

import io
import shlex

import numpy as np
import pytest
from making import read
from PIL import Image

import isoseg


def shown(page):
    """What the viewer shows, at the map's own size, once the latest colours have been drawn."""
    page.evaluate("document.getElementById('map-image').decode()")
    picture = Image.open(io.BytesIO(page.locator("#stage").screenshot(style="#handle { display: none }")))
    return np.array(picture.convert("RGB").resize((349, 352), Image.Resampling.NEAREST))


def agreement(picture, labels, legend):
    """For each class, the share of its pixels that show in its colour."""
    return np.array([(picture[labels == item.value] == item.rgb).all(axis=1).mean() for item in legend])


def test_swipe_and_opacity_uncover_the_scene(visit, mapped):
    page, labels = visit(mapped / "report.html"), read(mapped / "map.tif")
    colors = np.array([(0, 0, 0), *(item.rgb for item in isoseg.Model.load(mapped / "model.json").legend)])

    page.fill("#swipe", "50")
    is_map = (shown(page) == colors[labels]).all(axis=2)
    assert is_map[:, :170].mean() < 0.01 and is_map[:, 180:].mean() > 0.9

    page.fill("#opacity", "0")
    assert (shown(page) == colors[labels]).all(axis=2).mean() < 0.01


def test_a_click_highlights_one_class_and_another_brings_back_all(visit, mapped):
    page, labels = visit(mapped / "report.html"), read(mapped / "map.tif")
    legend = isoseg.Model.load(mapped / "model.json").legend
    page.fill("#swipe", "0")

    page.click('#legend [data-class="3"] button')
    shares = agreement(shown(page), labels, legend)
    assert shares[2] > 0.8 and np.delete(shares, 2).max() == 0
    assert page.locator("#peek .chips span").count() == 4
    opacities = [
        page.locator(f'#scatter [data-class="{n}"]').evaluate("g => getComputedStyle(g).opacity")
        for n in (2, 3)
    ]
    assert float(opacities[0]) < 0.5 < float(opacities[1])

    page.click("#show-all")
    assert agreement(shown(page), labels, legend).min() > 0.8


def test_a_click_on_the_map_chooses_the_class_there(visit, mapped):
    page, labels = visit(mapped / "report.html"), read(mapped / "map.tif")
    box = page.locator("#stage").bounding_box()
    for row, col in [(300, 320), (30, 30)]:
        place = {"x": (col + 0.5) / 349 * box["width"], "y": (row + 0.5) / 352 * box["height"]}
        page.click("#stage", position=place)
        page.wait_for_selector(f'#legend [data-class="{labels[row, col]}"] [aria-pressed=true]', timeout=5000)
    assert page.locator("[aria-pressed=true]").count() == 1


def test_the_saved_table_names_the_map_whose_report_shows_the_names_as_text(
    visit, mapped, olinda, awkward_names, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    page = visit(mapped / "report.html")
    for value, name in enumerate(awkward_names, 1):
        page.fill(f'{"#legend" if value % 2 else ".cards"} [data-class="{value}"] [type=text]', name)
    page.fill('#legend [data-class="1"] [type=color]', "#123456")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(download.value.suggested_filename)
    saved = (tmp_path / "names.csv").read_bytes()
    assert saved.startswith(b"\xef\xbb\xbfclass,name,color\r\n") and b'2,"\'=1+1",#' in saved

    assert command(*shlex.split(page.inner_text(".naming pre"))[1:])[0] == 0
    result = isoseg.report(olinda, "named.html", map="map_named.tif", preview="named.png")
    assert [item.name for item in result.areas.classes] == awkward_names
    assert result.areas.classes[0].color == "#123456"

    page = visit(tmp_path / "named.html")
    assert [box.input_value() for box in page.locator("#legend [type=text]").all()] == awkward_names
    for chart in ("signatures", "scatter", "matrix", "tree"):
        assert set(awkward_names) <= set(page.locator(f"#{chart} text").all_text_contents())
    assert page.locator("script").count() == 1 and page.locator("b", has_text="R&D").count() == 0


def test_equal_names_merge_and_blank_ones_stay_apart(visit, mapped, tmp_path):
    page = visit(mapped / "report.html")
    for value in (2, 5):
        page.fill(f'#legend [data-class="{value}"] [type=text]', "town")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "names.csv")
    named = isoseg.name(mapped / "map.tif", tmp_path / "named.tif", table=tmp_path / "names.csv")
    (town,) = (item for item in named.classes if item.name == "town")
    assert len(named.classes) == 5 and town.pixels == np.isin(read(mapped / "map.tif"), (2, 5)).sum()


@pytest.mark.parametrize("width", [340, 1600])
def test_nothing_spills_off_the_side(visit, mapped, width):
    assert visit(mapped / "report.html", width).evaluate("document.documentElement.scrollWidth") <= width


def test_in_print_the_map_lies_beside_the_scene(visit, mapped):
    page = visit(mapped / "report.html", 700)
    page.emulate_media(media="print")
    scene, labels = (page.locator(name).bounding_box() for name in ("#scene-image", "#map-image"))
    assert scene["x"] + scene["width"] <= labels["x"] and not page.is_visible("#save")
