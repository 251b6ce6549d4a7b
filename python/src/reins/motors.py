"""What the robot's motors are to do, for the program that holds them."""

import asyncio
import math
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ._calls import keep_calling, monotonic_ms
from ._loop import run_async, run_blocking, wait_for_event
from .errors import ReinsError
from .v1.bridge_pb2 import ReceiveTwistsRequest, ReceiveTwistsResponse

if TYPE_CHECKING:
    from .v1.bridge_pb2_grpc import BridgeServiceAsyncStub


@dataclass(frozen=True)
class Output:
    """Metres and radians per second: x forward, y left, z anticlockwise."""

    vx: float = 0.0
    vy: float = 0.0
    wz: float = 0.0
    streams: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """The values of each stream that is live, in its axes' order. Stop any stream that is not here."""


def _expiry_ms(message: ReceiveTwistsResponse) -> float:
    return message.sent_ms + message.valid_ms


class Motors:
    """Call `now` in a control loop, or iterate, with `for` or `async for`, to get each change.

    An output turns to rest by itself when its time is over, and when the bridge has gone. Neither waits for the bridge.
    """

    def __init__(self) -> None:
        # The newest message by stream, and the twist's under None. It is replaced whole, since other threads read it.
        self._newest: dict[str | None, ReceiveTwistsResponse] = {}
        self._refusal: ReinsError | None = None
        self._closed = False
        self._changed = asyncio.Event()

    def now(self) -> Output:
        if self._refusal is not None:
            raise self._refusal.with_traceback(None)
        now_ms = monotonic_ms()
        valid = {name: message for name, message in self._newest.items() if now_ms < _expiry_ms(message)}
        twist = valid.get(None, ReceiveTwistsResponse()).twist
        streams = {name: tuple(each.stream.values) for name, each in valid.items() if name and each.stream.values}
        return Output(twist.vx, twist.vy, twist.wz, streams)

    def __iter__(self) -> Iterator[Output]:
        output = None
        while output := run_blocking(self._next(output)):
            yield output

    async def __aiter__(self) -> AsyncIterator[Output]:
        output = None
        while output := await run_async(self._next(output)):
            yield output

    async def _next(self, last: Output | None) -> Output | None:
        """None once the bridge is closed and the caller has been given rest."""
        while True:
            now_ms = monotonic_ms()
            if (output := self.now()) != last:
                return output
            if self._closed:
                return None
            soonest_ms = min((ms for ms in map(_expiry_ms, self._newest.values()) if ms > now_ms), default=math.inf)
            await wait_for_event(self._changed, None if soonest_ms == math.inf else (soonest_ms - now_ms) / 1000)

    async def _receive(self, stub: "BridgeServiceAsyncStub") -> None:
        async def call() -> None:
            async for message in stub.ReceiveTwists(ReceiveTwistsRequest()):
                self._newest = {**self._newest, message.stream.name or None: message}
                self._changed.set()

        def on_end(refusal: ReinsError | None) -> None:
            self._newest, self._refusal = {}, refusal
            self._changed.set()

        try:
            await keep_calling(call, on_end)
        finally:
            self._closed = True
            self._changed.set()
