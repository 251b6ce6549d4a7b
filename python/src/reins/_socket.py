"""The calls of a program on the bridge's socket, which outlast a restart of the bridge."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable

from ._calls import typed_errors
from .errors import LinkLost, Refused, ReinsError
from .v1.bridge_pb2 import SendRequest

log = logging.getLogger("reins")

REDIAL_SECONDS = 0.5
# A channel's messages that may wait for the bridge. Past it the oldest is dropped, with a warning.
MAX_WAITING_MESSAGES = 1000


async def keep_calling(call: Callable[[], Awaitable[None]], on_end: Callable[[ReinsError | None], None]) -> None:
    """Repeats a streaming call for ever. `on_end` gets the refusal, or None if the bridge has only gone away."""
    while True:
        refusal = None
        try:
            with typed_errors():
                await call()
        except LinkLost:
            pass
        except Refused as error:
            refusal = error
        finally:
            on_end(refusal)
        await asyncio.sleep(REDIAL_SECONDS)


class Outbox:
    """Sends one camera's pictures or one channel's messages in order. Of pictures, only the newest waits."""

    def __init__(self, send: Callable[[SendRequest], Awaitable[object]], is_camera: bool) -> None:
        # Whether the bridge has taken any, and its last refusal until the program has been told.
        self.accepted = False
        self.refusal: ReinsError | None = None
        self.sending: asyncio.Task[None] | None = None
        self._send = send
        self._is_camera = is_camera
        self._waiting: deque[SendRequest] = deque(maxlen=1 if is_camera else MAX_WAITING_MESSAGES)
        self._overflowed = False

    def add(self, request: SendRequest) -> None:
        if len(self._waiting) == self._waiting.maxlen and not (self._is_camera or self._overflowed):
            log.warning('The bridge does not keep up with "%s", so its oldest messages are dropped.', request.name)
            self._overflowed = True
        self._waiting.append(request)
        if self.sending is None or self.sending.done():
            self.sending = asyncio.create_task(self._send_waiting())

    async def _send_waiting(self) -> None:
        while self._waiting:
            try:
                with typed_errors():
                    await self._send(self._waiting.popleft())
                self.accepted = True
            except LinkLost:
                pass  # The next one waits for the bridge's return.
            except Refused as error:
                self.refusal = error
        self._overflowed = False
