"""The asyncio interface: the same names as the blocking one, each awaited."""

from collections.abc import AsyncIterator

from typing_extensions import Self

from . import _session
from ._lease import Lease
from ._loop import Core, Handle, async_function, async_method, returning, run_async
from ._observer import Observation, Observer
from ._session import Session


class _Closing(Handle[Core]):
    async def close(self) -> None:
        await run_async(self._core.close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()


class Observations(_Closing[Observer]):
    """Iterate over it, or call `get`. A program that is slow gets the newest, and misses those between."""

    get = async_method(Observer.get)

    async def __aiter__(self) -> AsyncIterator[Observation]:
        while True:
            yield await self.get()


class Control(_Closing[Lease]):
    """The drive lease. Each call sends one command, and nothing repeats it."""

    drive = async_method(Lease.drive)
    send = async_method(Lease.send)
    resume = async_method(Lease.resume)
    positions = async_method(Lease.positions)
    beacon = async_method(Lease.beacon)


class Robot(_Closing[Session]):
    """One robot, through a hub."""

    observe = async_method(returning(Observations, Session.observe))
    take_control = async_method(returning(Control, Session.take_control))
    wait_for_handback = async_method(Session.wait_for_handback)
    manifest = async_method(Session.manifest)
    state = async_method(Session.state)
    move = async_method(Session.move)
    publish = async_method(Session.publish)
    start_episode = async_method(Session.start_episode)
    keep_episode = async_method(Session.keep_episode)
    discard_episode = async_method(Session.discard_episode)
    episodes = async_method(Session.episodes)
    stop = async_method(Session.stop)
    emergency_stop = async_method(Session.emergency_stop)
    reset_emergency_stop = async_method(Session.reset_emergency_stop)


connect = async_function(returning(Robot, _session.connect))
