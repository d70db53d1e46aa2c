"""Errors that users can act on.

A message is one line: the cause, then what to do. It names an option by its keyword in
backticks, as in `min_area`; the command line respells that as --min-area.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


class IsosegError(Exception):
    """The root of every error that isoseg raises on purpose."""


class OptionError(IsosegError, ValueError):
    """An option is impossible, alone or beside another."""


class DataError(IsosegError, ValueError):
    """The input can be read, but not used as asked."""


class FileError(IsosegError, OSError):
    """A file cannot be read or written."""


class MissingExtraError(IsosegError, ImportError):
    """A feature needs an optional dependency."""


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import into a message that names the extra to install."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f"{feature} needs {error.name}; install isoseg with the extra: pip install '.[{extra}]'"
        ) from None


@contextmanager
def ignoring(category: type[Warning] = Warning, message: str = "") -> Iterator[None]:
    """Hush a library's warning. `warnings.catch_warnings`, in several threads, would leave filters behind."""
    filters: Any = warnings.filters
    entry = ("ignore", re.compile(message), category, None, 0)
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):
            filters.remove(entry)
