"""Outputs appear whole or not at all: they are made in a hidden folder beside their place, then renamed."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from isoseg.errors import FileError, IsosegError, OptionError

PathLike = str | os.PathLike[str]


class _Output(NamedTuple):
    path: Path
    draft: Path
    replaced: tuple[Path, ...]


class Staging:
    """The outputs of one job. They take their places when the `with` block ends without an error."""

    _unfinished: ClassVar[set[Staging]] = set()

    def __init__(self, inputs: Iterable[PathLike | None] = (), *, overwrite: bool) -> None:
        self._overwrite = overwrite
        self._inputs = {_identity(Path(path)) for path in inputs if path}
        self._claimed: set[object] = set()
        self._outputs: list[_Output] = []
        self._new_folders: list[Path] = []

    def draft(self, path: PathLike, side_files: Iterable[Path] = (), stale: Iterable[Path] = ()) -> Path:
        """Claim `path`, and return where to write it meanwhile. Call this before any long work.

        Files written beside the draft move with it. `side_files` are guarded as `path` is; they and
        the `stale` ones, which would misdescribe the new file, are removed before it arrives.
        """
        if "://" in str(path) or str(path).startswith("/vsi"):
            raise OptionError("outputs are written to local files only; name one, and upload it afterwards")
        path, side_files = Path(path), tuple(side_files)
        for target in (path, *side_files):
            self._claim(target)
        # The tag lets a program that has had to kill this one tell which drafts to clear away.
        prefix = ".isoseg-" + os.environ.get("ISOSEG_DRAFT_TAG", "")
        try:
            self._make_folder(path.parent)
            folder = path.with_name(Path(tempfile.mkdtemp(prefix=prefix, dir=path.parent)).name)
        except OSError as error:
            raise _unwritable(path, error) from None
        replaced = (*side_files, *(file for file in stale if _identity(file) not in self._inputs))
        self._outputs.append(_Output(path, folder / path.name, replaced))
        return self._outputs[-1].draft

    def _claim(self, path: Path) -> None:
        identity = _identity(path)
        if identity in self._inputs:
            raise OptionError(f"{path} is an input, and is never overwritten; choose another output name")
        if identity in self._claimed:
            raise OptionError(f"two outputs would both be written to {path}; give them different names")
        if path.exists() and not path.is_file():
            raise FileError(f"{path} is a folder or a device; name a file as the output")
        if path.exists() and not self._overwrite:
            raise FileError(f"{path} exists already; choose another name, or replace it with `overwrite`")
        self._claimed.add(identity)

    def _make_folder(self, folder: Path) -> None:
        if not folder.exists():
            self._make_folder(folder.parent)
            folder.mkdir(exist_ok=True)
            self._new_folders.append(folder)

    def __enter__(self) -> Self:
        self._unfinished.add(self)
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        try:
            if error is None:
                self._commit()
        except OSError as failure:
            error = failure
        finally:
            self._discard()
        if self._outputs and isinstance(error, OSError) and not isinstance(error, IsosegError):
            raise _unwritable(self._outputs[0].path, error) from error

    def _commit(self) -> None:
        # In this order a kill can leave a file without its side files, but never with wrong ones.
        for path, draft, replaced in self._outputs:
            for file in replaced:
                file.unlink(missing_ok=True)
            draft.replace(path)
            for file in draft.parent.iterdir():
                file.replace(path.with_name(file.name))
        self._new_folders.clear()

    def _discard(self) -> None:
        for output in self._outputs:
            shutil.rmtree(output.draft.parent, ignore_errors=True)
        for folder in reversed(self._new_folders):
            if not any(folder.iterdir()):
                folder.rmdir()
        self._unfinished.discard(self)

    @classmethod
    def discard_all(cls) -> None:
        """Remove every draft, for a process that is about to end at once."""
        for staging in tuple(cls._unfinished):
            staging._discard()


def final_path(draft: Path) -> Path:
    """Where a draft will be when its job is done."""
    return draft.parent.with_name(draft.name)


def _identity(path: Path) -> object:
    """Equal for two paths to one file, through links and on case-blind disks."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _unwritable(path: Path, error: OSError) -> FileError:
    return FileError(
        f"cannot write {path}: {error.strerror or error}; check free space and permissions there"
    )
