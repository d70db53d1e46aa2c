"""Clearing up after a command that could not: on Windows, Cancel kills it outright."""

from __future__ import annotations

import shutil
from contextlib import suppress
from pathlib import Path


class Drafts:
    """The hidden folders in which a command makes its outputs, one beside each.

    It creates them before it reports any progress. Other jobs may be writing beside it, so ours are
    those that appear between its start and that first report.
    """

    def __init__(self, outputs: list[Path]) -> None:
        self._outputs = outputs
        self._earlier = self._present()
        self._ours: set[Path] | None = None
        parents = {folder for output in outputs for folder in output.parents if not folder.exists()}
        self._new_parents = sorted(parents, reverse=True)

    def _present(self) -> set[Path]:
        return {folder for output in self._outputs for folder in output.parent.glob(".isoseg-*")}

    def notice(self) -> set[Path]:
        """Settle which are ours, on the first call."""
        if self._ours is None:
            self._ours = self._present() - self._earlier
        return self._ours

    def remove(self) -> None:
        """Call this once the command has been killed."""
        ours = self.notice()
        if len(ours) > len(self._outputs):  # Another job started just as ours did.
            ours = {folder for folder in ours if any((folder / file.name).exists() for file in self._outputs)}
        for folder in ours:
            shutil.rmtree(folder, ignore_errors=True)
        for folder in self._new_parents:
            with suppress(OSError):
                folder.rmdir()
