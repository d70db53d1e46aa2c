"""The life of the process: a quick start, errors as one line, signals, and a quick end."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import Any, NoReturn

import click

from isoseg.cli.commands import cli
from isoseg.errors import IsosegError, OptionError
from isoseg.executor import Executor
from isoseg.options.commands import as_flags
from isoseg.staging import Staging

USAGE_ERROR, DATA_ERROR = 2, 1


def main() -> NoReturn:
    # Importing Numba makes many objects and no garbage, and idle BLAS threads spin on our cores.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    Executor.owns_process = True
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    if not {"-v", "--verbose"} & set(sys.argv):
        _mute_native_libraries()
    _exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    try:
        return cli.main(arguments, prog_name="isoseg", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as help_page:
        help_page.show()
        return USAGE_ERROR
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "isoseg"
        return _fail(f"{error.format_message()} See {command} --help.", USAGE_ERROR)
    except IsosegError as error:
        return _fail(as_flags(str(error)), USAGE_ERROR if isinstance(error, OptionError) else DATA_ERROR)
    except MemoryError:
        return _fail("out of memory; set a budget that this machine can meet with --memory", DATA_ERROR)


def _mute_native_libraries() -> None:
    """libtiff and others print straight to descriptor 2; their failures also reach us as errors."""
    if sys.stderr is not None:
        sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _fail(message: str, status: int) -> int:
    click.echo(f"isoseg: error: {' '.join(message.splitlines())}", err=True)
    return status


def _stop(number: int, frame: Any) -> None:
    # Threads may be deep in a decoder or the compiler, and cannot be waited for.
    Staging.discard_all()
    os.write(sys.stderr.fileno(), b"\x1b[?25h\n" * sys.stderr.isatty() + b"isoseg: stopped\n")
    os._exit(128 + number)


def _exit(status: int) -> NoReturn:
    """Every file is closed by now, and tearing down Numba would take a tenth of a small job."""
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)
