"""Sends pictures, messages, joint positions and sensor readings to the bridge."""

import asyncio
import logging
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._calls import TwoWayCall, error_for, monotonic_ms
from ._loop import wait_for_event
from ._shared_files import SharedFile, SharedFiles
from .errors import ReinsError
from .v1.bridge_pb2 import GiveLocalInputRequest, SendManyRequest, SendManyResponse, SendRequest
from .v1.stream_pb2 import JointPositions

if TYPE_CHECKING:
    from .v1.bridge_pb2_grpc import BridgeServiceAsyncStub

log = logging.getLogger("reins")

# A channel's messages that may wait for the bridge. Past it the oldest is dropped, with a warning.
MAX_WAITING_MESSAGES = 1000
MAX_UNANSWERED_MESSAGES = 32
# Room for those of all the channels that a robot may have.
MAX_UNSENT = 2048 * MAX_UNANSWERED_MESSAGES
# The robot takes a position or a velocity as new when it arrives, and an arm would jump to an old one.
MAX_AGE_MS = 100


@dataclass
class Item:
    request: SendRequest
    # It holds the picture's data.
    file: SharedFile | None = None


class Outbox:
    """One channel's messages in order, or one camera's newest picture."""

    def __init__(self, is_camera: bool) -> None:
        self.is_camera = is_camera
        # Whether the bridge has taken any, and its last refusal until the program has been told.
        self.accepted = False
        self.refusal: ReinsError | None = None
        self.waiting: deque[Item] = deque()
        self.unanswered = 0
        self._overflowed = False

    def add(self, item: Item) -> None:
        self._overflowed &= bool(self.waiting)
        self.waiting.append(item)
        if len(self.waiting) <= (1 if self.is_camera else MAX_WAITING_MESSAGES):
            return
        if file := self.waiting.popleft().file:
            file.release(opened_by_bridge=False)
        if not (self.is_camera or self._overflowed):
            log.warning('The bridge does not take "%s", so its oldest messages are dropped.', item.request.name)
            self._overflowed = True

    def take(self) -> Item | None:
        if not self.waiting or self.unanswered >= (1 if self.is_camera else MAX_UNANSWERED_MESSAGES):
            return None
        self.unanswered += 1
        return self.waiting.popleft()


class Sender:
    def __init__(self) -> None:
        self.outboxes: dict[str, Outbox] = {}
        # None between calls, and with a bridge in another container.
        self.files: SharedFiles | None = None
        self._call: TwoWayCall[SendManyRequest, SendManyResponse] | None = None
        self._unanswered: deque[Item] = deque()
        self._answered = asyncio.Event()

    def add(self, item: Item) -> None:
        outbox = self.outboxes[item.request.name]
        outbox.add(item)
        self._send_waiting(outbox)

    async def run(self, stub: "BridgeServiceAsyncStub") -> None:
        self._call = call = TwoWayCall(stub.SendMany, (), MAX_UNSENT)
        self.files = SharedFiles()
        try:
            for outbox in list(self.outboxes.values()):
                self._send_waiting(outbox)
            async for answer in call:
                self._hear(self._unanswered.popleft(), answer)
        finally:
            call.cancel()
            self._call = self.files = None
            self._unanswered.clear()
            for outbox in list(self.outboxes.values()):
                outbox.unanswered = 0

    async def flush(self) -> None:
        while self._unanswered or any(outbox.waiting for outbox in list(self.outboxes.values())):
            await wait_for_event(self._answered, None)

    def _send_waiting(self, outbox: Outbox) -> None:
        while self._call and (item := outbox.take()):
            if item.file and (self.files is None or item.file.pool() is not self.files):
                item.request.picture.data, item.file = item.file.read(), None
            self._unanswered.append(item)
            self._call.send(SendManyRequest(send=item.request, shared_file=item.file.name if item.file else ""))

    def _hear(self, item: Item, answer: SendManyResponse) -> None:
        outbox = self.outboxes[item.request.name]
        outbox.unanswered -= 1
        if answer.not_shared:
            self.files = None
            if not outbox.waiting:
                outbox.add(item)
        elif answer.error_code:
            outbox.refusal = error_for(answer.error_code, answer.error)
        else:
            outbox.accepted = True
        if item.file and not answer.not_shared:
            item.file.release(opened_by_bridge=True)
        self._send_waiting(outbox)
        self._answered.set()


class JointSender:
    """Only each joint's newest position waits."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[float, float]] = {}
        self._added = asyncio.Event()

    def add(self, positions: dict[str, float]) -> None:
        self._waiting.update({name: (position, monotonic_ms()) for name, position in positions.items()})
        self._added.set()

    async def run(self, stub: "BridgeServiceAsyncStub") -> None:
        while True:
            await self._added.wait()
            self._added.clear()
            waiting, self._waiting = self._waiting, {}
            oldest_ms = monotonic_ms() - MAX_AGE_MS
            if fresh := {name: position for name, (position, ms) in waiting.items() if ms >= oldest_ms}:
                await stub.GiveLocalInput(GiveLocalInputRequest(joints=JointPositions(positions=fresh)))


class ReadingSender:
    """Only each sensor's newest reading waits, with the time at which it was taken."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[GiveLocalInputRequest, float]] = {}
        self._added = asyncio.Event()

    def add(self, sensor: str, request: GiveLocalInputRequest, capture_ms: float) -> None:
        self._waiting[sensor] = (request, capture_ms)
        self._added.set()

    async def run(self, stub: "BridgeServiceAsyncStub") -> None:
        while True:
            while not self._waiting:
                await wait_for_event(self._added, None)
            request, capture_ms = self._waiting.pop(next(iter(self._waiting)))
            age_ms = monotonic_ms() - capture_ms
            if request.HasField("obstacles"):
                request.obstacles.age_ms = age_ms
            elif age_ms > MAX_AGE_MS:
                continue
            await stub.GiveLocalInput(request)
