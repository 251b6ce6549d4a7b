"""Shared memory for pictures, which would otherwise be copied several times on their way through gRPC."""

import contextlib
import os
import secrets
import time
import weakref
from collections import deque
from pathlib import Path

SHARED_MEMORY = Path("/dev/shm")
PREFIX = "reins-python-"
# A file has its name only until the bridge has answered for it, so one this old is from a program that was killed.
ORPHAN_SECONDS = 10


class SharedFile:
    def __init__(self, pool: "SharedFiles") -> None:
        # A cycle would keep the files of an ended call until the next garbage collection.
        self.pool = weakref.ref(pool)
        self.name = f"{PREFIX}{secrets.token_hex(16)}"
        path = SHARED_MEMORY / self.name
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        weakref.finalize(self, os.close, self._descriptor)
        self._unlink = weakref.finalize(self, path.unlink, missing_ok=True)
        self._opened = False

    def write(self, data: memoryview) -> None:
        os.ftruncate(self._descriptor, data.nbytes)
        if os.pwrite(self._descriptor, data, 0) != data.nbytes:
            raise OSError(f"{SHARED_MEMORY} is full")

    def read(self) -> bytes:
        return os.pread(self._descriptor, os.fstat(self._descriptor).st_size, 0)

    def release(self, opened_by_bridge: bool) -> None:
        """The bridge keeps it open for the rest of its call, so without its name a crash leaves nothing behind."""
        self._opened |= opened_by_bridge
        self._unlink()
        if self._opened and (pool := self.pool()):
            pool.spares.append(self)


class SharedFiles:
    """The files of one SendMany call. Any thread may write."""

    def __init__(self) -> None:
        self.spares: deque[SharedFile] = deque()
        for path in SHARED_MEMORY.glob(f"{PREFIX}*"):
            # It may be another user's, or have gone since.
            with contextlib.suppress(OSError):
                if time.time() - path.lstat().st_mtime > ORPHAN_SECONDS:
                    path.unlink()

    def write(self, data: memoryview) -> SharedFile | None:
        """None on a system with no shared memory to spare."""
        with contextlib.suppress(OSError):
            try:
                file = self.spares.pop()
            except IndexError:
                file = SharedFile(self)
            file.write(data)
            return file
        return None
