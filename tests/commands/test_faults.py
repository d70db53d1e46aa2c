"""Bad input and bad luck: one line of error, and nothing lost or half-written."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from making import COMMAND, grown, listing, read, run, tiled, write
from numpy.testing import assert_array_equal

import isoseg

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.mark.parametrize(
    ("options", "status", "says"),
    [
        ("-k 256", 2, "at most 255"),
        ("-k 9-3", 2, "--classes must be"),
        ("--smooth 4", 2, "odd"),
        ("--sample 10 --downsample 2", 2, "only one"),
        ("--preset nope", 2, "landcover"),
        ("--memory 50M", 2, "needs"),
        ("--memory lots", 2, "400M"),
        ("--co COMPRES=LZW", 2, "COMPRES"),
        ("--co NBITS=2", 2, "NBITS"),
        ("--colour red", 2, "No such option"),
        ("--save-model map.qml", 2, "two outputs"),
        ("-o map.jpg", 2, ".tif"),
        ("-o s3://bucket/map.tif", 2, "local"),
        ("--init absent.csv", 1, "absent.csv"),
        ("--aoi 0,0,1,1", 1, "--aoi"),
    ],
)
def test_an_impossible_option(command, olinda, options, status, says, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, out, error = command("classify", olinda, "-o", "map.tif", *options.split())
    assert (found, out, error.count("\n")) == (status, "", 1)
    assert says in error
    assert not listing(tmp_path)


@pytest.mark.parametrize(
    ("kind", "says"), [("absent", "exist"), ("empty", "empty"), ("text", "format"), ("nodata", "valid")]
)
def test_an_unusable_input(command, kind, says, tmp_path):
    path = tmp_path / "in.tif"
    if kind == "nodata":
        write(path, np.zeros((9, 9), np.uint8), nodata=0)
    elif kind != "absent":
        path.write_text("not a raster" * (kind == "text"))
    status, _, error = command("classify", path, "-o", tmp_path / "new" / "map.tif")
    assert (status, error.count("\n"), says in error) == (1, 1, True)
    assert set(listing(tmp_path)) <= {"in.tif"}


@pytest.mark.parametrize("existing", ["map.tif", "map.qml", "map.tif.aux.xml"])
def test_existing_files_are_kept_unless_overwrite_is_given(command, olinda, existing, tmp_path):
    (tmp_path / existing).write_text("mine")
    status, _, error = command("classify", olinda, "-o", tmp_path / "map.tif")
    assert (status, "--overwrite" in error, listing(tmp_path)) == (1, True, {existing: b"mine"})
    for stale in "map.tif.ovr", "map.tif.msk":
        (tmp_path / stale).write_text("of an earlier map")
    assert command("classify", olinda, "-o", tmp_path / "map.tif", "--overwrite")[0] == 0
    assert set(listing(tmp_path)) == {"map.tif", "map.qml", "map.tif.aux.xml"}
    assert b"mine" not in listing(tmp_path).values()


@posix_only
@pytest.mark.parametrize("option", ["-o", "--save-model", "--confidence"])
def test_an_input_is_never_overwritten_even_through_a_link(command, olinda, option, tmp_path):
    source = shutil.copy(olinda, tmp_path / "scene.tif")
    (tmp_path / "link.tif").symlink_to(source)
    before = listing(tmp_path)
    words = "classify", tmp_path / "link.tif", "-o", tmp_path / "map.tif", option, source, "--overwrite"
    status, _, error = command(*words)
    assert (status, "is an input" in error, listing(tmp_path)) == (2, True, before)


@pytest.fixture
def earlier(olinda, tmp_path):
    """A folder that holds an earlier map, and what is in it."""
    isoseg.classify(olinda, tmp_path / "maps" / "map.tif", classes=3)
    return tmp_path / "maps", listing(tmp_path / "maps")


@pytest.fixture(scope="module")
def large(olinda, tmp_path_factory):
    return write(
        tmp_path_factory.mktemp("large") / "large.tif", grown(olinda, (3000, 3000)), nodata=0, **tiled(256)
    )


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_in_mid_write_leaves_the_earlier_map(large, earlier, name, monkeypatch):
    monkeypatch.setenv("ISOSEG_DRAFT_TAG", "tag")
    folder, before = earlier
    words = [*COMMAND, "classify", large, "-o", folder / "map.tif", "--overwrite", "--progress", "lines"]
    with subprocess.Popen([*words, "--co", "ZLEVEL=9"], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Writing" in line and " 0%" not in line)
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0
    after = listing(folder)
    assert before.items() <= after.items()
    assert [entry[:11] for entry in after.keys() - before.keys()] == [".isoseg-tag"] * (name == "SIGKILL")


@posix_only
@pytest.mark.parametrize("extra", [(), ("--cog",)])
@pytest.mark.parametrize("share", [0.1, 0.999])
def test_a_full_disk_leaves_the_earlier_map(scene, earlier, share, extra, tmp_path):
    import resource

    folder, before = earlier
    whole = isoseg.classify(scene, tmp_path / "map.tif", cog=bool(extra)).path.stat().st_size
    limit = int(whole * share)
    done = run(
        *("classify", scene, "-o", folder / "map.tif", "--overwrite", *extra),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "cannot write" in done.stderr
    assert listing(folder) == before


def test_a_read_error_half_way_leaves_the_earlier_map(command, scene, earlier, tmp_path):
    folder, before = earlier
    data = bytearray(scene.read_bytes())
    data[len(data) * 3 // 4 : len(data) * 4 // 5] = bytes(len(data) * 4 // 5 - len(data) * 3 // 4)
    (tmp_path / "damaged.tif").write_bytes(data)
    status, _, error = command("classify", tmp_path / "damaged.tif", "-o", folder / "map.tif", "--overwrite")
    assert (status, "damaged" in error, listing(folder)) == (1, True, before)


@posix_only
def test_first_runs_at_once_and_with_nowhere_to_keep_compiled_code(olinda, tmp_path):
    install = tmp_path / "install"
    shutil.copytree(
        Path(isoseg.__file__).parent, install / "isoseg", ignore=shutil.ignore_patterns("__pycache__")
    )
    # Files where folders are wanted stop even root, which permissions do not.
    for module in install.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    homeless = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": ""}
    caches = [homeless, *[{"NUMBA_CACHE_DIR": str(tmp_path / "cache")}] * 2]
    words = [sys.executable, "-m", "isoseg", "classify", olinda, "-q", "--json", "-o"]
    runs = [
        subprocess.Popen(
            [*words, tmp_path / f"{n}.tif"], cwd=install, env=os.environ | cache, stdout=subprocess.PIPE
        )
        for n, cache in enumerate(caches)
    ]
    assert all(b"compiling" in process.communicate()[0] for process in runs)
    expected = read(isoseg.classify(olinda, tmp_path / "map.tif").path)
    assert_array_equal([read(tmp_path / f"{n}.tif") for n in range(3)], [expected] * 3)


def test_a_misspelt_keyword_gets_a_suggestion(olinda):
    with pytest.raises(ValueError, match="try `min_area`"):
        isoseg.fit(olinda, minarea=5)


def test_damaged_compiled_code_is_made_again(tmp_path):
    job = "import numpy, isoseg; print(isoseg.postprocess.majority(numpy.eye(3, dtype='u1')).sum())"

    def output():
        return subprocess.check_output(
            [sys.executable, "-c", job], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        )

    expected, indexes = output(), list(tmp_path.rglob("*.nbi"))
    for index in indexes:
        index.write_bytes(index.read_bytes()[:40])
    assert indexes
    assert output() == expected


@posix_only
def test_a_forked_child_can_classify_after_its_parent_has(scene, tmp_path):
    program = """if True:
        import multiprocessing, sys, isoseg
        isoseg.classify(sys.argv[1], "parent.tif", classes=4)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.apply_async(isoseg.classify, (sys.argv[1], "child.tif"), {"classes": 4}).get(60)
    """
    subprocess.run([sys.executable, "-c", program, scene], cwd=tmp_path, check=True)
    assert_array_equal(read(tmp_path / "child.tif"), read(tmp_path / "parent.tif"))
