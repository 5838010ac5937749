"""The `casebench` command. Its modules import the rest of the package inside their commands, so help is instant."""

import gc
import io
import os
import sys
from collections.abc import Sequence

import typer

from casebench.core.cli.commands import build_command, with_default_command
from casebench.core.cli.terminal import tell
from casebench.data.errors import CasebenchError

DEBUG_VARIABLE = "CASEBENCH_DEBUG"
# The customary codes. None of them is 1, which says that a verification did not pass.
_BUG, _INTERRUPTED, _PIPE_CLOSED = 70, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    # Loading the libraries and reading evidence make many objects and next to no cycles, so the default only costs.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = _execute(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (KeyboardInterrupt, typer.Abort):
        tell("Interrupted.")
        return _INTERRUPTED
    except Exception as error:
        if os.environ.get(DEBUG_VARIABLE, "0") not in ("", "0"):
            raise
        tell(f"Unexpected error: {type(error).__name__}: {error}. Set {DEBUG_VARIABLE}=1 to see where it arose.")
        return _BUG
    return code


def _execute(arguments: Sequence[str]) -> int:
    command = build_command(arguments := with_default_command(arguments))
    try:
        with command.make_context("casebench", arguments) as context:
            command.invoke(context)
    except typer.Exit as leaving:
        return leaving.exit_code
    except typer.TyperException as error:
        where = getattr(error, "ctx", None)
        advice = f" See `{where.command_path} --help`." if where else ""
        tell(f"Error: {' '.join(error.format_message().split())}{advice}")
        return error.exit_code
    except CasebenchError as error:
        tell(f"Error: {error}")
        return error.exit_code
    return 0
