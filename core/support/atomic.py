"""Writing a file so that it appears whole or not at all."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO

from casebench.data.errors import InputError
from casebench.data.scratch import scratch_folder
from casebench.data.terms import option


def write_whole(path: Path, fill: Callable[[IO[bytes]], int], named: str = "output") -> int:
    """A file appears whole or not at all, and a failure leaves an earlier one as it was."""
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device is written to, not replaced.
            with path.open("wb") as sink:
                return fill(sink)
        target = path.resolve()
        # On Windows, a file would keep the rights of a private folder that it was made in.
        with scratch_folder(target.parent, private=False) as scratch:
            partial = scratch / "partial"
            with partial.open("xb") as sink:
                if target.exists():
                    partial.chmod(target.stat().st_mode)
                written = fill(sink)
            partial.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another {option(named)}.") from error
    return written


def flush(path: Path) -> None:
    """Have a file, or the names in a folder, reach the disk. Windows cannot open a folder."""
    if sys.platform != "win32" or path.is_file():
        descriptor = os.open(path, os.O_RDWR if path.is_file() else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
