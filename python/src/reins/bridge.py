"""Lets a Python program be the robot, through the socket of `reins run`."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsFloat

import grpc
import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from ._calls import keep_calling, monotonic_ms
from ._help import MAX_OPEN_REQUESTS, HelpRequest
from ._json import from_json, to_json
from ._loop import link_loop, run_blocking
from ._sender import Item, JointSender, Outbox, ReadingSender, Sender, log
from .errors import LinkLost, Refused, ReinsError
from .motors import Motors
from .v1 import bridge_pb2 as messages
from .v1.bridge_pb2_grpc import BridgeServiceStub
from .v1.drive_pb2 import Twist

# By an array's type and the size of its third dimension.
FORMATS = {
    ("uint8", 1): "gray8",
    ("uint8", 3): "rgb8",
    ("uint8", 4): "rgba8",
    ("uint16", 1): "depth16",
    ("float32", 1): "depth32",
}
PLANAR_FORMATS = {"i420", "nv12", "nv21"}
# What the bridge takes, less room for the request's other fields.
MAX_BYTES = (40 << 20) - 1024
# A reading that is dated further ahead, or back, was timed by another clock.
CAPTURE_RANGE_MS = (-60_000, 100)
# How long `close` lets the last messages go out.
FLUSH_SECONDS = 1


def attach(
    robot: str = "",
    *,
    socket: str | os.PathLike[str] | None = None,
    cameras: Sequence[str] = (),
    channels: Mapping[str, Mapping[str, Any]] | None = None,
) -> "Bridge":
    """Attaches to the robot with this id that `reins run` serves on this machine, or to its `socket`.

    `cameras` and `channels` add to those of the robot file. A channel has the file's options, such as `max_hz`.
    The bridge may start later, and may restart.
    """
    if not socket and not robot:
        raise ValueError("give the robot's id, or its socket")
    state_home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    state = Path(os.environ.get("REINS_STATE") or state_home / "reins")
    path = Path(socket or state / "robots" / robot / "bridge.sock").absolute()
    declared = [messages.ChannelDeclaration(name=name, **options) for name, options in (channels or {}).items()]

    async def start() -> Bridge:
        return Bridge(path, messages.DeclareRequest(cameras=cameras, channels=declared))

    return run_blocking(start())


class Bridge:
    """Sending never waits for the bridge, so it suits a control loop, any thread, and asyncio.

    When the bridge refuses a picture or a message, the next one of that name raises Refused.
    """

    def __init__(self, path: Path, declaration: messages.DeclareRequest) -> None:
        self._path = path
        self._declaration = declaration
        backoff = [("grpc.initial_reconnect_backoff_ms", 100), ("grpc.max_reconnect_backoff_ms", 500)]
        self._connection = grpc.aio.insecure_channel(f"unix:{path}", backoff)
        self._stub = BridgeServiceStub(self._connection)
        self._state = messages.FollowStateResponse()
        self._declared = asyncio.Event()
        self._failure: ReinsError | None = None
        self._warned_away = False
        self._closed = False
        self._sender = Sender()
        self._joints = JointSender()
        # Apart, so that a large cloud does not hold up the odometry.
        self._obstacles = ReadingSender()
        self._odometry = ReadingSender()
        self._help_requests: dict[str, HelpRequest] = {}
        self._cancel_handlers: list[Callable[[], Awaitable[object]]] = []
        self._motors: Motors | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._start(keep_calling(self._follow_state, self._on_bridge_gone))
        self._start(keep_calling(self._send_many, self._fail))
        self._start(keep_calling(lambda: self._joints.run(self._stub), self._fail))
        self._start(keep_calling(lambda: self._obstacles.run(self._stub), self._fail))
        self._start(keep_calling(lambda: self._odometry.run(self._stub), self._fail))

    @property
    def latched(self) -> bool:
        """Whether the emergency stop is latched."""
        return self._state.latched

    def watched(self, name: str) -> bool:
        """Whether anyone watches this camera or channel. Skip the work for one that nobody does."""
        return name in self._state.watched

    def send_picture(
        self, camera: str, image: NDArray[Any], *, format: str | None = None, capture_ms: float | None = None
    ) -> None:
        """Sends a copy of an array: by default RGB, RGBA, grey or depth, as its shape and type say.

        OpenCV's pictures need `format="bgr8"`. `capture_ms` is when it was taken, as `time.monotonic() * 1000` gives it.
        """
        capture_ms = monotonic_ms() if capture_ms is None else capture_ms
        format = format or FORMATS.get((image.dtype.name, image.shape[2] if image.ndim == 3 else 1))
        if image.ndim not in (2, 3) or not format:
            raise ValueError(f"an array of {image.dtype} with the shape {image.shape} is no picture of a known format")
        if image.nbytes > MAX_BYTES:
            raise ValueError(f"a picture has at most 40 MiB, and not {image.nbytes} bytes")
        outbox = self._outbox(camera, is_camera=True)
        if outbox.accepted and not self.watched(camera):
            return
        rows, width = image.shape[:2]
        height = rows * 2 // 3 if format in PLANAR_FORMATS else rows
        picture = messages.Picture(format=format, width=width, height=height, capture_ms=capture_ms)
        item = Item(messages.SendRequest(name=camera, picture=picture))
        data = np.ascontiguousarray(image, image.dtype.newbyteorder("<")).data
        if files := self._sender.files:
            item.file = files.write(data)
        if not item.file:
            item.request.picture.data = data.tobytes()
        link_loop().call_soon_threadsafe(self._sender.add, item)

    def send(
        self, channel: str, value: object, *, meta: Mapping[str, Any] | None = None, capture_ms: float | None = None
    ) -> None:
        """Sends a value for the channel's encoder, or `bytes` that are encoded already, with their `meta`."""
        request = messages.SendRequest(name=channel, capture_ms=monotonic_ms() if capture_ms is None else capture_ms)
        if isinstance(value, bytes):
            request.frame.payload = value
            if meta:
                request.frame.meta.update(meta)
        else:
            request.json = to_json(value)
        if request.ByteSize() > MAX_BYTES:
            raise ValueError(f"a message has at most 40 MiB, and not {request.ByteSize()} bytes")
        self._outbox(channel, is_camera=False)
        link_loop().call_soon_threadsafe(self._sender.add, Item(request))

    def send_joints(self, positions: Mapping[str, SupportsFloat]) -> None:
        """Tells the robot where its joints are, by name. A position stream needs that at least twice a second."""
        self._check()
        link_loop().call_soon_threadsafe(self._joints.add, {name: float(value) for name, value in positions.items()})

    def send_odometry(self, *, vx: SupportsFloat = 0, vy: SupportsFloat = 0, wz: SupportsFloat = 0) -> None:
        """Tells the robot its base's measured velocity. Give it at least twice a second, also at rest."""
        self._check()
        request = messages.GiveLocalInputRequest(odometry=Twist(vx=float(vx), vy=float(vy), wz=float(wz)))
        link_loop().call_soon_threadsafe(self._odometry.add, "", request, monotonic_ms())

    def send_scan(
        self,
        ranges: ArrayLike,
        *,
        angle_min: float,
        angle_increment: float,
        range_max: float,
        range_min: float = 0,
        name: str = "",
        mount: Sequence[float] = (),
        capture_ms: float | None = None,
    ) -> None:
        """Gives the obstacle guard a scan, in metres and radians.

        `name` tells sensors apart, and `mount` is the sensor on the base as (x, y, z, qx, qy, qz, qw).
        """
        scan = messages.Obstacles.Scan(
            angle_min=angle_min,
            angle_increment=angle_increment,
            range_min=range_min,
            range_max=range_max,
            ranges=np.asarray(ranges, np.float32).ravel().tolist(),
        )
        self._send_obstacles(messages.Obstacles(scan=scan, name=name, mount=mount), capture_ms)

    def send_cloud(
        self, points: ArrayLike, *, name: str = "", mount: Sequence[float] = (), capture_ms: float | None = None
    ) -> None:
        """Gives the obstacle guard a cloud: an array whose last dimension is x, y and z. The rest is as for a scan."""
        array = np.asarray(points, "<f4")
        if array.shape[-1:] != (3,) or array.nbytes > MAX_BYTES:
            raise ValueError(f"a cloud has the shape (n, 3) and at most 40 MiB, and not the shape {array.shape}")
        self._send_obstacles(messages.Obstacles(points=array.tobytes(), name=name, mount=mount), capture_ms)

    def ask_for_help(self, reason: str) -> HelpRequest:
        """Asks for a person, with no wait. While a request with this reason is open, it returns that one."""
        self._check()
        self._help_requests = {why: each for why, each in self._help_requests.items() if not each._ended.is_set()}
        if reason not in self._help_requests:
            if len(self._help_requests) >= MAX_OPEN_REQUESTS:
                raise Refused("resource_exhausted", f"the robot has {MAX_OPEN_REQUESTS} help requests open already")
            self._help_requests[reason] = HelpRequest(reason)
            self._start(self._help_requests[reason]._run(self._stub))
        return self._help_requests[reason]

    def motors(self) -> Motors:
        """Starts to receive the twists and streams. Until then, the robot tells drivers that its base is away."""
        if self._motors is None:
            self._motors = Motors()
            self._start(self._motors._receive(self._stub))
        return self._motors

    def on_input(self, channel: str, handler: Callable[[Any], object]) -> None:
        """Calls the handler with each value that a viewer publishes. Its result or its exception is their answer."""
        handle = _on_own_thread(handler)

        async def receive() -> None:
            await self._declared.wait()
            async for given in self._stub.ReceiveInput(messages.ReceiveInputRequest(channel=channel)):
                answer = messages.AnswerInputRequest(id=given.id)
                try:
                    answer.result_json = to_json(await handle(from_json(given.json)))
                except Exception as error:  # noqa: BLE001 - The viewer is told.
                    answer.error = str(error) or type(error).__name__
                await self._stub.AnswerInput(answer)

        self._start(keep_calling(receive, self._fail))

    def on_cancel(self, handler: Callable[[], object]) -> None:
        """Calls the handler when the robot must cancel its own goals: at every stop, and when the bridge has gone."""
        self._cancel_handlers.append(_on_own_thread(handler))

    def close(self) -> None:
        self._closed = True
        run_blocking(self._close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _check(self) -> None:
        """Raises, once, what the bridge has refused of the calls that belong to no camera or channel."""
        if self._closed:
            raise LinkLost("closed", "The bridge is closed.")
        failure, self._failure = self._failure, None
        if failure is not None:
            raise failure

    def _send_obstacles(self, reading: messages.Obstacles, capture_ms: float | None) -> None:
        self._check()
        now_ms = monotonic_ms()
        capture_ms = now_ms if capture_ms is None else capture_ms
        if not CAPTURE_RANGE_MS[0] <= capture_ms - now_ms <= CAPTURE_RANGE_MS[1]:
            raise ValueError(f"capture_ms is a recent `time.monotonic() * 1000`, and not {capture_ms}")
        request = messages.GiveLocalInputRequest(obstacles=reading)
        link_loop().call_soon_threadsafe(self._obstacles.add, reading.name, request, capture_ms)

    def _outbox(self, name: str, is_camera: bool) -> Outbox:
        self._check()
        outboxes = self._sender.outboxes
        outbox = outboxes.get(name) or outboxes.setdefault(name, Outbox(is_camera))
        refusal, outbox.refusal = outbox.refusal, None
        if refusal is not None:
            raise refusal
        return outbox

    async def _send_many(self) -> None:
        await self._declared.wait()
        await self._sender.run(self._stub)

    async def _follow_state(self) -> None:
        await self._stub.Declare(self._declaration)
        self._declared.set()
        self._warned_away = False
        async for state in self._stub.FollowState(messages.FollowStateRequest()):
            self._state = state
            if state.cancel:
                self._cancel_goals()

    def _on_bridge_gone(self, refusal: ReinsError | None) -> None:
        if self._declared.is_set() and not self._closed:
            self._cancel_goals()
        self._declared.clear()
        self._state = messages.FollowStateResponse(latched=self.latched)
        self._fail(refusal)
        if not (refusal or self._warned_away or self._closed):
            log.warning("Waiting for `reins run` at %s", self._path)
            self._warned_away = True

    def _fail(self, refusal: ReinsError | None) -> None:
        self._failure = self._failure or refusal

    def _cancel_goals(self) -> None:
        async def cancel(handler: Callable[[], Awaitable[object]]) -> None:
            try:
                await handler()
            except Exception:  # noqa: BLE001 - The other handlers must still run.
                log.exception("The robot's goals were not cancelled.")

        for handler in self._cancel_handlers:
            self._start(cancel(handler))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        def start() -> None:
            task = asyncio.create_task(work)
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

        link_loop().call_soon_threadsafe(start)

    async def _close(self) -> None:
        flushing = asyncio.create_task(self._sender.flush())
        await asyncio.wait([flushing], timeout=FLUSH_SECONDS)
        tasks = [*self._tasks, flushing]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._connection.close()


def _on_own_thread(handler: Callable[..., object]) -> Callable[..., Awaitable[object]]:
    """A coroutine function runs on the caller's event loop, and any other on a worker thread."""
    if inspect.iscoroutinefunction(handler):
        loop = asyncio.get_running_loop()
        return lambda *args: asyncio.wrap_future(asyncio.run_coroutine_threadsafe(handler(*args), loop))
    return lambda *args: asyncio.to_thread(handler, *args)
