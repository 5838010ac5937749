"""Operating-system locks on sidecar files. They are released when their holder dies, however it dies."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

if sys.platform == "win32":
    import msvcrt
    import time

    def _acquire(descriptor: int, shared: bool, wait: bool) -> None:
        # Windows offers neither a shared nor an endlessly blocking form of this lock.
        while True:
            try:
                return msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            except PermissionError:
                if not wait:
                    raise BlockingIOError from None
                time.sleep(0.005)

else:
    import fcntl

    def _acquire(descriptor: int, shared: bool, wait: bool) -> None:
        # Blocking in the kernel: polling lets a busy writer starve the others.
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Raises BlockingIOError if the lock is held and `wait` is false."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o666)
    try:
        _acquire(descriptor, shared, wait)
        yield
    finally:
        os.close(descriptor)
