"""Notes and progress, on stderr."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from isoseg import progress as progress_reports
from isoseg.options.commands import as_flags


class _Notes(logging.Handler):
    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self.quiet = quiet
        self.notes: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        message = as_flags(record.getMessage())
        if record.levelno >= logging.WARNING:
            self.notes.append(message)
        if not self.quiet:
            click.echo("\r\x1b[K" * sys.stderr.isatty() + f"isoseg: {message}", err=True)


class _Bar:
    """A bar for each stage that lasts."""

    def __init__(self) -> None:
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._bar is None or self._bar.desc != stage or done < self._bar.n:
            from tqdm import tqdm

            self.close()
            self._bar = tqdm(
                desc=stage, total=total, delay=0.3, leave=False, bar_format="{l_bar}{bar}| {remaining}"
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class _Lines:
    """A line for each new percentage."""

    def __init__(self) -> None:
        self._last = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        line = f"progress: {stage} {100 * done // max(total, 1)}%"
        if line != self._last:
            click.echo(line, err=True)
        self._last = line


@contextmanager
def feedback(*, quiet: bool, verbose: bool, progress: str) -> Iterator[list[str]]:
    """Show the library's notes and progress. Yields the list that the notes are gathered in."""
    logger, handler = logging.getLogger("isoseg"), _Notes(quiet)
    with ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.INFO if verbose else logging.WARNING)
        logger.addHandler(handler)
        stack.callback(logger.removeHandler, handler)
        listener: progress_reports.Listener | None = _Lines() if progress == "lines" else None
        if progress == "bar" and sys.stderr.isatty() and not quiet:
            listener = bar = _Bar()
            stack.callback(bar.close)
        if listener:
            stack.callback(progress_reports.listener.reset, progress_reports.listener.set(listener))
        yield handler.notes
