"""Makes observations of a robot's cameras and channels."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from ._calls import monotonic_ms
from ._channels import Lane, receive_channels
from ._hub import Hub
from ._loop import wait_for_event
from ._pairing import History, Pairing
from ._video import CameraReceiver, Image
from .errors import LinkLost, NoObservation
from .v1.camera_pb2 import Camera
from .v1.manifest_pb2 import Manifest


@dataclass(frozen=True, eq=False)
class Observation:
    """One moment. Times are milliseconds on the robot's monotonic clock."""

    capture_ms: float
    """When the first camera took its frame or, with no camera, when the first channel's value was made."""
    frames: dict[str, Image]
    """By camera: RGB, with the shape (height, width, 3)."""
    values: dict[str, Any]
    """By channel: the decoded value that is nearest to `capture_ms`."""
    times_ms: dict[str, float]
    """By camera and channel: the sample's own capture time."""


class Observer:
    def __init__(
        self,
        hub: Hub,
        cameras: Sequence[Camera],
        channels: Sequence[str],
        size: tuple[int, int] | None,
        timeout: float,
        get_manifest: Callable[[], Awaitable[Manifest]],
    ) -> None:
        self._timeout_ms = timeout * 1000
        self._get_manifest = get_manifest
        self._changed = asyncio.Event()
        self._turn = asyncio.Lock()
        self._failure: Exception | None = None
        receivers = {camera.name: CameraReceiver(camera, size, self._changed.set) for camera in cameras}
        lanes = [Lane(name, self._changed.set) for name in channels]
        self._cameras = list(receivers)
        self._histories: dict[str, History[Any]] = {name: each.history for name, each in receivers.items()}
        self._histories.update({lane.name: lane.history for lane in lanes})
        self._pairing = Pairing(list(self._histories.values()))
        # Channels have a connection of their own, so that a picture never waits behind a map.
        self._connections = video, data = hub.dial(), hub.dial()
        work = [receiver.run(hub, video) for receiver in receivers.values()]
        work += [receive_channels(hub, data, lanes)] if lanes else []
        self._tasks = [asyncio.create_task(self._run(each)) for each in work]

    @property
    def ended(self) -> bool:
        return self._failure is not None

    async def get(self) -> Observation:
        """The newest observation, as soon as there is one that this has not yet returned."""
        async with self._turn:
            deadline_ms = monotonic_ms() + self._timeout_ms
            self._pairing.restart()
            while self._failure is None:
                now_ms = monotonic_ms()
                if (capture_ms := self._pairing.take(now_ms)) is not None:
                    return self._observation_at(capture_ms)
                if now_ms >= deadline_ms:
                    raise await self._explain_silence()
                await wait_for_event(self._changed, (min(deadline_ms, self._pairing.deadline_ms) - now_ms) / 1000)
            raise self._failure.with_traceback(None)

    async def close(self) -> None:
        """Stops watching, so that the robot encodes and sends nothing more."""
        self._fail(LinkLost("closed", "These observations are closed."))
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for connection in self._connections:
            await connection.close()

    async def _run(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except Exception as error:  # noqa: BLE001 - `get` raises it.
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error
        self._changed.set()
        for task in self._tasks:
            task.cancel()

    def _observation_at(self, capture_ms: float) -> Observation:
        samples = {name: history.nearest(capture_ms) for name, history in self._histories.items()}
        return Observation(
            capture_ms,
            frames={name: samples[name].read() for name in self._cameras},
            values={name: sample.read() for name, sample in samples.items() if name not in self._cameras},
            times_ms={name: sample.capture_ms for name, sample in samples.items()},
        )

    async def _explain_silence(self) -> NoObservation:
        empty = [name for name, history in self._histories.items() if not history.samples]
        name = (empty or list(self._histories))[0]
        problems = {camera.name: camera.problem for camera in (await self._get_manifest()).media.cameras}
        problem = problems.get(name) or self._histories[name].problem
        text = f'"{name}" gave nothing new for {self._timeout_ms / 1000:g} s'
        return NoObservation("timeout", f"{text}: {problem}" if problem else f"{text}.")
