"""Finding and running the isoseg command. QGIS's Python has its own GDAL and NumPy, so it runs apart."""

from __future__ import annotations

import json
import os
import queue
import re
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from qgis.core import QgsProcessingException, QgsProcessingFeedback

from .drafts import Drafts

_WINDOWS = os.name == "nt"
_WHERE_TO_SET = "Settings > Options > Processing > Providers > isoseg"
_USUAL_PLACE = r"Scripts\isoseg.exe" if _WINDOWS else "bin/isoseg"
_QGIS_VARIABLES = ("PYTHON", "PROJ", "GDAL")
_POLL_SECONDS = 0.05
_SECONDS_TO_STOP = 2
# The command does not know its stages ahead, so each takes a share of what is left of the bar.
_STAGE_SHARES = {"Sampling": 0.25, "Labelling": 0.7, "Writing": 0.9}


def find_command(setting: str | None) -> list[str]:
    """The one in the settings, else the one that installed the plugin, else one on the PATH."""
    if setting:
        if not Path(setting).is_file() or Path(setting).name.startswith("python"):
            raise QgsProcessingException(
                f"There is no command at {setting}. In {_WHERE_TO_SET}, choose the file "
                f"{_USUAL_PLACE} of the Python that isoseg is installed in."
            )
        return [setting]
    record = Path(__file__).with_name("command.json")
    candidates = [json.loads(record.read_bytes())] if record.exists() else []
    # pipx and uv install there, and a QGIS started from the desktop seldom has it on its PATH.
    for folder in (*map(Path, os.get_exec_path()), Path.home() / ".local" / "bin"):
        if folder.is_absolute():
            candidates.append([str(folder / ("isoseg.exe" if _WINDOWS else "isoseg"))])
    for command in candidates:
        if os.access(command[0], os.X_OK) and Path(command[0]).is_file():
            return command
    raise QgsProcessingException(
        "The isoseg command was not found. Install it outside QGIS, with Python 3.14 or later: in a "
        'terminal, run "pip install ." in a copy of isoseg, then "isoseg qgis install". '
        f"If it is installed already, give its path in {_WHERE_TO_SET}."
    )


def run(
    command: list[str], outputs: list[Path], controls: dict[str, str], feedback: QgsProcessingFeedback
) -> str | None:
    """Run to the end and return what was printed, or None if the user cancels.

    `controls` says what each flag is in the dialog.
    """
    feedback.pushCommandInfo(subprocess.list2cmdline(command) if _WINDOWS else shlex.join(command))
    drafts, messages = Drafts(outputs), _Messages(feedback, controls)
    with tempfile.TemporaryFile() as printed, _start(command, printed, drafts) as process:
        try:
            for line in _lines(process, feedback):
                messages.take(line)
        except BaseException:
            process.kill()
            raise
        if process.wait() == 0:
            printed.seek(0)
            return printed.read().decode(errors="replace")
    if process.returncode < 0 or (_WINDOWS and feedback.isCanceled()):
        drafts.remove()
    if feedback.isCanceled():
        return None
    raise QgsProcessingException(
        messages.error or f"isoseg ended with status {process.returncode}. {messages.last_stray}".strip()
    )


def _start(command: list[str], stdout: IO[bytes], drafts: Drafts) -> subprocess.Popen[bytes]:
    environment = {name: text for name, text in os.environ.items() if not name.startswith(_QGIS_VARIABLES)}
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env={**environment, **drafts.environment, "PYTHONIOENCODING": "utf-8"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise QgsProcessingException(
            f"{command[0]} cannot be run ({error.strerror}). Give the command's path in {_WHERE_TO_SET}."
        ) from None


def _lines(process: subprocess.Popen[bytes], feedback: QgsProcessingFeedback) -> Iterator[str]:
    """Its stderr, until that closes. Cancel asks it to stop, and soon insists."""
    lines: queue.Queue[bytes | None] = queue.Queue()

    def read() -> None:
        for line in process.stderr or ():
            lines.put(line)
        lines.put(None)

    # Windows cannot wait on a pipe with a time limit.
    threading.Thread(target=read, daemon=True).start()
    asked = None
    while True:
        if asked is None and feedback.isCanceled():
            asked = time.monotonic()
            process.terminate()
        elif asked is not None and time.monotonic() > asked + _SECONDS_TO_STOP:
            process.kill()
        try:
            line = lines.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            continue
        if line is None:
            return
        yield line.decode(errors="replace").rstrip()


class _Messages:
    """Passes the command's progress and notes to QGIS, and keeps its error."""

    def __init__(self, feedback: QgsProcessingFeedback, controls: dict[str, str]) -> None:
        self._feedback, self._controls = feedback, controls
        self._spans: dict[str, tuple[float, float]] = {}
        self.error = self.last_stray = ""

    def take(self, line: str) -> None:
        if progress := re.fullmatch(r"progress: (.+) (\d+)%", line):
            self._advance(progress[1], int(progress[2]))
        elif line.startswith("isoseg: error: "):
            self.error = self._explained(line.removeprefix("isoseg: error: "))
        elif line.startswith("isoseg: "):
            self._feedback.pushWarning(self._explained(line.removeprefix("isoseg: ")))
        elif line:
            self.last_stray = line
            self._feedback.pushConsoleInfo(line)

    def _explained(self, message: str) -> str:
        flags = [flag for flag in dict.fromkeys(re.findall(r"--[a-z-]+", message)) if flag in self._controls]
        meanings = "; ".join(f"{flag} is {self._controls[flag]}" for flag in flags)
        return f"{message} (In the dialog, {meanings}.)" if flags else message

    def _advance(self, stage: str, percent: int) -> None:
        if stage not in self._spans:
            start = self._feedback.progress()
            self._spans[stage] = start, (100 - start) * _STAGE_SHARES.get(stage, 0.5)
            self._feedback.setProgressText(stage)
        start, length = self._spans[stage]
        self._feedback.setProgress(max(self._feedback.progress(), start + length * percent / 100))
