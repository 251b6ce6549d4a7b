"""Holds the drive lease on one Drive call."""

import asyncio
import math
from collections.abc import Callable, Iterable
from typing import SupportsFloat

from ._calls import TwoWayCall, monotonic_ms
from ._commands import Commands
from ._hub import Hub
from ._loop import wait_for_event
from ._observer import Observation
from ._streams import StreamValues, stream_value
from .errors import ControlLost, LinkLost, Refused, ReinsError, Stopped, TakenOver
from .v1.drive_pb2 import Beacon, Cause, DriveOffer, StreamValue, Twist
from .v1.teleop_pb2 import DriveRequest
from .v1.teleop_pb2_grpc import TeleopServiceStub

# As in protocol/drive/protocol.ts.
HEARTBEAT_MS = 500
LEASE_MS = 3000


class Lease:
    """Only heartbeats go out by themselves. They keep the lease, and move nothing."""

    def __init__(self, hub: Hub, offer: DriveOffer, blind: bool) -> None:
        self._offer = offer
        self._changed = asyncio.Event()
        self._commands: Commands | None = None
        self._end: Exception | None = None
        self._connection = hub.dial()
        self._call = TwoWayCall(TeleopServiceStub(self._connection).Drive, hub.metadata)
        self._call.send(DriveRequest(acquire=DriveRequest.Acquire(viewer_id=hub.viewer_id, blind=blind)))
        self._tasks = [asyncio.create_task(self._receive()), asyncio.create_task(self._send_heartbeats())]

    @property
    def ended(self) -> bool:
        return self._end is not None

    async def start(self) -> None:
        try:
            await self._wait_until(lambda: self._commands is not None, LEASE_MS)
            await self.resume()
        except BaseException as error:
            await self.close()
            if isinstance(error, Stopped):
                raise Refused(error.code, error.message) from None
            raise

    async def drive(
        self, seen: Observation | None, *, vx: SupportsFloat = 0, vy: SupportsFloat = 0, wz: SupportsFloat = 0
    ) -> None:
        """Sends one twist, in m/s and rad/s. `seen` is the observation that it answers, or None for a blind driver."""
        twist = Twist(vx=float(vx), vy=float(vy), wz=float(wz))
        self._send(twist, (twist.vx, twist.vy, twist.wz), seen)

    async def send(self, seen: Observation | None, stream: str, values: StreamValues) -> None:
        """Sends one command of a stream, by axis name or in the axes' order. An empty list stops the stream."""
        value = stream_value(self._offer, stream, values)
        self._send(value, value.values, seen)

    async def resume(self) -> None:
        """Ends a stop by sending neutral. It raises Stopped while the robot still cannot be driven."""
        commands = self._held()
        neutral = commands.neutral()
        self._call.send(DriveRequest(command=neutral))
        await self._wait_until(lambda: commands.beacon.last_sequence >= neutral.sequence, LEASE_MS)
        commands.resume(neutral)

    async def beacon(self) -> Beacon:
        """The robot's newest word on the driving: what the motors were given, and why it does not follow."""
        return self._held().beacon

    async def positions(self, stream: str) -> dict[str, float]:
        """The measured positions of a stream's joints, by axis. Empty while the robot does not know them."""
        for offer, status in zip(self._offer.stream_offers, self._held().beacon.streams):
            if offer.name == stream:
                return dict(zip((axis.name for axis in offer.axes), status.measured))
        raise ValueError(f"the robot has no stream {stream!r} with axes")

    async def close(self) -> None:
        """Gives up the lease, which stops the robot."""
        self._finish(ControlLost("released", "The program gave up control."))
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._connection.close()

    def _held(self) -> Commands:
        if self._end is not None:
            raise self._end.with_traceback(None)
        if self._commands is None:
            raise LinkLost("no_beacon", "The robot did not answer the request for control.")
        return self._commands

    def _send(self, action: Twist | StreamValue, numbers: Iterable[float], seen: Observation | None) -> None:
        commands = self._held()
        if not all(map(math.isfinite, numbers)):
            raise ValueError(f"a command takes finite numbers, and not {list(numbers)}")
        if commands.check_silence(monotonic_ms()):
            self._call.send(DriveRequest(command=commands.neutral()))
        self._call.send(DriveRequest(command=commands.motion(action, seen)))

    async def _wait_until(self, done: Callable[[], bool], limit_ms: float) -> None:
        deadline_ms = monotonic_ms() + limit_ms
        while not (done() or self.ended) and (left_ms := deadline_ms - monotonic_ms()) > 0:
            await wait_for_event(self._changed, left_ms / 1000)
        self._held()

    async def _receive(self) -> None:
        try:
            async for response in self._call:
                if response.HasField("ended"):
                    raise self._error_for(response.ended)
                if response.HasField("beacon"):
                    self._commands = self._commands or Commands(self._offer, response.beacon, monotonic_ms())
                    self._commands.hear(response.beacon, monotonic_ms())
                    self._changed.set()
        except Refused as error:
            self._finish(ControlLost(error.code, error.message) if self._commands else error)
        except Exception as error:  # noqa: BLE001 - The program's next call raises it.
            self._finish(error)

    def _error_for(self, cause: Cause) -> ReinsError:
        kinds = {"taken_over": TakenOver, "link_lost": LinkLost}
        return kinds.get(cause.code, Refused)(cause.code, cause.message)

    async def _send_heartbeats(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_MS / 1000)
            commands = self._commands
            heartbeat = DriveRequest.Heartbeat(echo_ms=commands.beacon.clock_ms if commands else None)
            self._call.send(DriveRequest(heartbeat=heartbeat))

    def _finish(self, error: Exception) -> None:
        self._end = self._end or error
        self._call.cancel()
        self._changed.set()
        for task in self._tasks:
            task.cancel()
