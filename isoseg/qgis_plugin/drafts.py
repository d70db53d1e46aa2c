"""Clearing up after a command that could not: on Windows, Cancel kills it outright."""

from __future__ import annotations

import shutil
import uuid
from contextlib import suppress
from pathlib import Path


class Drafts:
    """The hidden folders in which a command makes its outputs, one beside each."""

    def __init__(self, outputs: list[Path]) -> None:
        self._outputs = outputs
        self._tag = uuid.uuid4().hex[:8]
        self.environment = {"ISOSEG_DRAFT_TAG": self._tag}
        """Has the command mark its folders, since other jobs may be writing beside it."""
        parents = {folder for output in outputs for folder in output.parents if not folder.exists()}
        self._new_parents = sorted(parents, reverse=True)

    def remove(self) -> None:
        """Call this once the command has been killed."""
        for output in self._outputs:
            for folder in output.parent.glob(f".isoseg-{self._tag}*"):
                shutil.rmtree(folder, ignore_errors=True)
        for folder in self._new_parents:
            with suppress(OSError):
                folder.rmdir()
