import os
import subprocess
import sys

import pytest
from making import run

from isoseg.executor import Executor
from isoseg.options.running import RunOptions
from isoseg.pipeline import head_start
from isoseg.pipeline.budget import Demand


def test_the_rehearsal_leaves_a_real_job_only_its_features_to_compile(olinda, tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-m", head_start.__name__], env=os.environ | cache, check=True)
    rehearsed = set(tmp_path.rglob("*.nbc"))
    assert run("classify", olinda, "-o", tmp_path / "map.tif", env=cache).returncode == 0
    compiled = set(tmp_path.rglob("*.nbc")) - rehearsed
    assert {path.parent.name.partition("_")[0] for path in compiled} == {"features"}


@pytest.mark.parametrize(
    ("is_command", "is_first", "options", "expected"),
    [
        (True, True, {"threads": 2}, 1),
        (False, True, {"threads": 2}, 0),
        (True, False, {"threads": 2}, 0),
        (True, True, {"threads": 1}, 0),
        (True, True, {"threads": 2, "memory": "400M"}, 0),
    ],
)
def test_a_second_process_runs_only_where_allowed_and_ends_with_the_job(
    is_command, is_first, options, expected, monkeypatch
):
    started, start = [], head_start._second_process
    monkeypatch.setattr(head_start, "_second_process", lambda: started.append(start()) or started[-1])
    monkeypatch.setattr(head_start, "cache_is_empty", lambda kernel: is_first)
    monkeypatch.setattr(Executor, "owns_process", is_command)
    with head_start.head_start(RunOptions(**options), Demand()) as demand:
        assert len(started) == bool(demand.shared) == expected
    assert all(process.returncode for process in started)
