"""A signed-in connection to one robot. Each public method here gets one line in blocking.py and one in aio.py."""

import asyncio
import datetime
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import grpc

from ._calls import typed_errors
from ._hub import Hub, locate
from ._json import from_json, to_json
from ._lease import Lease
from ._observer import Observer
from .errors import LinkLost, Refused, SignInFailed, Stopped
from .v1 import teleop_pb2 as teleop
from .v1.channel_pb2 import DIRECTION_TX, PublishRequest
from .v1.drive_pb2 import DriveState, Twist
from .v1.episode_pb2 import (
    DiscardEpisodeRequest,
    Episode,
    EpisodesState,
    KeepEpisodeRequest,
    StartEpisodeRequest,
    WatchEpisodesRequest,
)
from .v1.manifest_pb2 import Manifest
from .v1.router_pb2_grpc import RouterServiceStub
from .v1.signalling_pb2 import GetRobotRequest
from .v1.signalling_pb2_grpc import SignallingServiceStub
from .v1.teleop_pb2_grpc import TeleopServiceStub


async def connect(
    url: str = "http://localhost:7780",
    *,
    robot: str = "",
    key: str | None = None,
    pin: str | None = None,
    name: str | None = None,
    authority: str | os.PathLike[str] | None = None,
    fingerprint: str | None = None,
) -> "Session":
    """Signs in with a key or the robot's PIN, by default from REINS_KEY or REINS_PIN.

    `robot` may be left out when only one can be meant. With a PIN, others see this program as `name`. A hub with a
    certificate authority of its own needs `authority`, the file authority.crt (by default REINS_HUB_AUTHORITY), or the
    `fingerprint` that it printed.
    """
    if not key and not pin:
        key, pin = os.environ.get("REINS_KEY"), os.environ.get("REINS_PIN")
    if not key and not pin:
        raise SignInFailed("needs_sign_in", "Give a key or a PIN, or set REINS_KEY or REINS_PIN.")
    hub = await locate(url, robot, authority or os.environ.get("REINS_HUB_AUTHORITY"), fingerprint)
    connection = hub.dial()
    try:
        if key:
            hub.token = key.strip()
        elif pin:
            script = Path(sys.argv[0])
            await hub.sign_in(connection, pin, name or (script.stem if script.suffix == ".py" else "Python"))
        session = Session(hub, connection)
        # Later calls name the robot, so that another that comes online cannot be meant.
        hub.robot = (await session.manifest()).id
        return session
    except BaseException as error:
        await connection.close()
        if isinstance(error, LinkLost) and error.code == "unavailable":
            hint = " If it has its own authority, give `authority` or `fingerprint`." if hub.credentials else ""
            raise LinkLost("hub_unreachable", f"No trusted hub answers at {url}.{hint} ({error})") from None
        raise


class Session:
    def __init__(self, hub: Hub, connection: grpc.aio.Channel) -> None:
        self._hub = hub
        self._connection = connection
        self._signalling = SignallingServiceStub(connection)
        self._teleop = TeleopServiceStub(connection)
        self._router = RouterServiceStub(connection)
        self._opened: list[Observer | Lease] = []

    async def manifest(self) -> Manifest:
        """The robot's cameras, channels, limits and streams."""
        return (await self._hub.call(self._signalling.GetRobot, GetRobotRequest())).manifest

    async def observe(
        self,
        cameras: Sequence[str] | None = None,
        channels: Sequence[str] = (),
        *,
        size: tuple[int, int] | None = None,
        timeout: float = 10,
    ) -> Observer:
        """Watches cameras, by default all, and channels. Each frame of the first camera makes an observation.

        Frames are scaled to `size`, (width, height), or else to the largest that their camera has sent.
        NoObservation is raised after `timeout` seconds without a new one.
        """
        manifest = await self.manifest()
        offered = {camera.name: camera for camera in manifest.media.cameras}
        if isinstance(cameras, str) or isinstance(channels, str):
            raise TypeError("cameras and channels are lists of names")
        names = list(offered if cameras is None else cameras)
        if unknown := [name for name in names if name not in offered]:
            raise ValueError(f"the robot has no cameras {unknown}, only {list(offered)}")
        unreadable = {*offered, *(channel.name for channel in manifest.channels if channel.direction == DIRECTION_TX)}
        if wrong := [name for name in channels if name in unreadable]:
            raise ValueError(f"{wrong} are cameras, or channels to the robot")
        if not names and not channels:
            raise ValueError("name a camera or a channel to observe")
        if size and min(size) < 1:
            raise ValueError(f"a size is (width, height) in pixels, and not {size}")
        if names and manifest.HasField("encryption"):
            raise Refused("encrypted", "A robot with a media passphrase sends its pictures only to pages.")
        if whip := [name for name in names if offered[name].whip]:
            raise Refused("whip", f"The WHIP cameras {whip} reach only pages: name the others in `cameras`.")
        chosen = [offered[name] for name in names]
        observer = Observer(self._hub, chosen, list(dict.fromkeys(channels)), size, timeout, self.manifest)
        await self._keep(observer)
        return observer

    async def take_control(self, *, blind: bool = False) -> Lease:
        """Takes the drive lease, or raises Refused or TakenOver. A `blind` driver's commands need no frame."""
        manifest = await self.manifest()
        lease = Lease(self._hub, manifest.drive, blind or not manifest.media.cameras)
        await lease.start()
        await self._keep(lease)
        return lease

    async def wait_for_handback(self, timeout: float | None = None) -> None:
        """Returns once no person's takeover keeps programs out. It takes no lease."""

        async def wait() -> None:
            with typed_errors():
                call = self._teleop.WatchState(teleop.WatchStateRequest(), metadata=self._hub.metadata)
                try:
                    async for response in call:
                        if not response.state.HasField("takeover") or response.state.takeover.handed_back:
                            return
                finally:
                    call.cancel()
            raise LinkLost("link_lost", "The hub ended the call.")

        try:
            await asyncio.wait_for(wait(), timeout)
        except asyncio.TimeoutError:  # Before Python 3.11 it is not the built-in one.
            raise TimeoutError(f"nobody handed back within {timeout} s") from None

    async def move(self, seconds: float, *, vx: float = 0, vy: float = 0, wz: float = 0) -> None:
        """Drives blind for at most 5 s, and raises Stopped if anything ends the move early."""
        request = teleop.MoveRequest(twist=Twist(vx=vx, vy=vy, wz=wz))
        request.duration.FromTimedelta(datetime.timedelta(seconds=seconds))
        cause = (await self._hub.call(self._teleop.Move, request)).cause
        if cause.code != "move_done":
            raise Stopped(cause.code, cause.message)

    async def publish(self, channel: str, value: object) -> Any:
        """Sends a value to a shared channel, and returns the robot's answer."""
        response = await self._hub.call(self._router.Publish, PublishRequest(channel=channel, json=to_json(value)))
        return from_json(response.result_json or "null")

    async def start_episode(self, task: str) -> Episode:
        """Returns once the robot records. The episode goes on until someone keeps or discards it."""
        return (await self._hub.call(self._router.StartEpisode, StartEpisodeRequest(task=task))).episode

    async def keep_episode(self, episode_id: str = "") -> Episode:
        """Keeps the episode that is recording, or an unfinished one by its id. Its `problems` say what it lacks."""
        return (await self._hub.call(self._router.KeepEpisode, KeepEpisodeRequest(id=episode_id))).episode

    async def discard_episode(self, episode_id: str = "") -> Episode:
        """Throws away the episode that is recording, or an unfinished one by its id."""
        return (await self._hub.call(self._router.DiscardEpisode, DiscardEpisodeRequest(id=episode_id))).episode

    async def episodes(self) -> EpisodesState:
        """The episode that is recording, the unfinished ones, and how many are kept."""
        with typed_errors():
            call = self._router.WatchEpisodes(WatchEpisodesRequest(), metadata=self._hub.metadata)
            try:
                async for response in call:
                    return response.state
            finally:
                call.cancel()
        raise LinkLost("link_lost", "The hub ended the call.")

    async def state(self) -> DriveState:
        """Who drives, what is latched and why the robot last stopped."""
        return (await self._hub.call(self._teleop.GetState, teleop.GetStateRequest())).state

    async def stop(self) -> None:
        """Stops the robot, whoever drives. It returns when the robot has confirmed it."""
        await self._hub.call(self._teleop.Stop, teleop.StopRequest())

    async def emergency_stop(self) -> None:
        """A stop that latches."""
        await self._hub.call(self._teleop.EmergencyStop, teleop.EmergencyStopRequest())

    async def reset_emergency_stop(self) -> None:
        await self._hub.call(self._teleop.ResetEmergencyStop, teleop.ResetEmergencyStopRequest())

    async def close(self) -> None:
        """Gives up the lease, and ends the observations."""
        for each in sorted(self._opened, key=lambda each: not isinstance(each, Lease)):
            await each.close()
        await self._connection.close()

    async def _keep(self, opened: Observer | Lease) -> None:
        ended = [each for each in self._opened if each.ended]
        self._opened = [*(each for each in self._opened if not each.ended), opened]
        for each in ended:
            await each.close()
