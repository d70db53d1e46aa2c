import logging
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from imagery import NORTH, WEST, noise, read_all, read_by_tiles, scene_of, write
from numpy.testing import assert_array_equal

from isoseg.errors import FileError
from isoseg.io.redaction import redact

SIDE = 2560
# A process of its own, for GDAL may hold the GIL while it waits for an answer.
SERVER = """
import re, sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

content = open(sys.argv[1], "rb").read()

class Ranges(BaseHTTPRequestHandler):
    def do_GET(self):
        span = re.search(r"(\\d+)-(\\d+)", self.headers.get("Range", ""))
        first, last = map(int, span.groups()) if span else (0, len(content))
        body = content[first : last + 1]
        failing = last > len(content) / 2 and self.command == "GET"
        if "expired" in self.path or (failing and "refusing" in self.path):
            return self.send_error(403)
        self.send_response(206 if span else 200)
        self.send_header("Content-Range", f"bytes {first}-{first + len(body) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            with open(sys.argv[2], "a") as log:
                print(len(body), file=log)
            self.wfile.write(body[: len(body) // 2] if failing and "dropping" in self.path else body)

    do_HEAD = do_GET

server = ThreadingHTTPServer(("127.0.0.1", 0), Ranges)
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    path = write(
        folder / "a.tif",
        noise(2, (SIDE, SIDE)),
        driver="COG",
        blocksize=128,
        compress="none",
        overviews="none",
    )
    log = folder / "sent.log"
    command = [sys.executable, "-c", SERVER, path, log]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f"127.0.0.1:{server.stdout.readline().strip()}", path, log
        server.terminate()


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GDAL_HTTP_MAX_RETRY", "0")


def test_a_hundredth_of_the_scene_fetches_under_a_twentieth_of_the_file(served):
    host, path, log = served
    log.write_text("")
    box = WEST + 10_000, NORTH - 12_560, WEST + 12_560, NORTH - 10_000
    scene = scene_of(f"http://{host}/a.tif?sig=hush", aoi=box)
    assert_array_equal(read_all(scene).values, noise(2, (SIDE, SIDE))[:, 1000:1256, 1000:1256])
    assert 0.01 < sum(map(int, log.read_text().split())) / path.stat().st_size < 0.05
    assert scene.name == f"http://{host}/a.tif" and scene.files == ()


@pytest.mark.parametrize("fault", ["expired", "refusing", "dropping"])
@pytest.mark.parametrize("guess", [True, False])
def test_a_failing_server_gives_an_error_without_secrets(served, fault, guess, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    url = f"http://me:hush@{served[0]}/{fault}{guess}.tif?se=2030-01-01T00:00Z&sig=a/hush%3D"
    with pytest.raises(FileError, match="cannot fetch") as failure, ThreadPoolExecutor(1) as pool:
        pool.submit(read_by_tiles, scene_of(url, guess=guess), (512, 512)).result()
    shown = [*traceback.format_exception(failure.value), caplog.text, *capfd.readouterr()]
    assert "hush" not in "".join(shown)


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("'https://me:p@ss@host/a.tif?x=1&y=2' failed", "'https://host/a.tif' failed"),
        ("a.tif?sig=abc%3D, band 1: failed", "a.tif, band 1: failed"),
        ("end%3D, band 1: IReadBlock failed", "band 1: IReadBlock failed"),
        ("/vsicurl?header.Authorization=x&url=https://host/a.tif", "/vsicurl"),
        ("PG:dbname=x password='a b' table=y", "PG:dbname=x  table=y"),
        (r"is C:\me@home\a.tif there? No", r"is C:\me@home\a.tif there? No"),
    ],
)
def test_redaction(text, public):
    assert redact(text) == public
