import os
import shutil

import pytest

import isoseg

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def mapped(olinda, tmp_path_factory):
    """A folder with the sample scene's map.tif, model.json, report.html and preview.png."""
    folder = tmp_path_factory.mktemp("mapped")
    files = {"report": "report.html", "preview": "preview.png", "save_model": "model.json"}
    isoseg.classify(
        olinda, folder / "map.tif", classes=6, **{key: folder / name for key, name in files.items()}
    )
    return folder


@pytest.fixture(scope="session")
def awkward_names():
    return ["<b>R&D</b>", "=1+1", r"$x$ and $\bad$", "</script>", "森林", '_a, "b"; {{7}}']


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the page's tests need chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a page offline. The test fails if the page logs an error or asks for anything."""
    faults = []
    context = browser.new_context(offline=True)

    def open_page(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        own = (path.as_uri(), "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults
