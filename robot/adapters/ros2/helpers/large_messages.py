"""What it takes to receive messages of megabytes, and to hand them to the bridge cheaply."""

from __future__ import annotations

import contextlib
import os
import socket

# Two raw 1080p pictures fit, since Linux doubles what is asked for.
WANTED_SOCKET_BYTES = 8 << 20
# One raw 720p picture fits. With less, UDP loses more than shared memory does.
LEAST_SOCKET_BYTES = 3 << 20

PLACES = 4
PLACE_BYTES = 40 << 20
# The pipe carries this much in one piece.
MIN_SHARED_BYTES = 64 << 10


def prefer_large_sockets() -> bool:
    """Returns whether the system allows a socket that holds a picture, and if so has Fast DDS receive by UDP.

    A publisher on this machine otherwise writes to its own 512 KB of shared memory, and overwrites the start of a
    larger message unless the reader keeps pace. A subscriber cannot make that larger, but it does size its own socket.
    Transports that the user has chosen, by this variable or in a profile, stay as they are.
    Call it before ROS starts.
    """
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe, contextlib.suppress(OSError):
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, WANTED_SOCKET_BYTES)
        granted = probe.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
        if granted >= LEAST_SOCKET_BYTES:
            size = min(granted, WANTED_SOCKET_BYTES)
            os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", f"UDPv4?sockets_size={size}B")
            return True
    return False


class SharedFrames:
    """The bridge's file in shared memory. It starts with a flag for each place, which the bridge clears on reading."""

    def __init__(self) -> None:
        descriptor = os.environ.get("REINS_SHARED_FRAMES_FD")
        self._descriptor = int(descriptor) if descriptor else None

    def put(self, data: bytes) -> dict[str, int] | None:
        """Says where the data is. None if it must go through the pipe, as when the bridge is behind."""
        if self._descriptor is None or not MIN_SHARED_BYTES <= len(data) <= PLACE_BYTES:
            return None
        with contextlib.suppress(OSError):
            flag = os.pread(self._descriptor, PLACES, 0).ljust(PLACES, b"\0").find(0)
            offset = (flag + 1) * PLACE_BYTES
            if flag >= 0 and os.pwrite(self._descriptor, data, offset) == len(data):
                os.pwrite(self._descriptor, b"\1", flag)
                return {"flag": flag, "offset": offset, "length": len(data)}
        return None
