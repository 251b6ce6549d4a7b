"""The blocking interface, which the package itself exports."""

from collections.abc import Iterator

from typing_extensions import Self

from . import _session
from ._lease import Lease
from ._loop import Core, Handle, blocking_function, blocking_method, returning, run_blocking
from ._observer import Observation, Observer
from ._session import Session


class _Closing(Handle[Core]):
    def close(self) -> None:
        run_blocking(self._core.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


class Observations(_Closing[Observer]):
    """Iterate over it, or call `get`. A program that is slow gets the newest, and misses those between."""

    get = blocking_method(Observer.get)

    def __iter__(self) -> Iterator[Observation]:
        while True:
            yield self.get()


class Control(_Closing[Lease]):
    """The drive lease. Each call sends one command, and nothing repeats it."""

    drive = blocking_method(Lease.drive)
    send = blocking_method(Lease.send)
    resume = blocking_method(Lease.resume)
    positions = blocking_method(Lease.positions)
    beacon = blocking_method(Lease.beacon)


class Robot(_Closing[Session]):
    """One robot, through a hub."""

    observe = blocking_method(returning(Observations, Session.observe))
    take_control = blocking_method(returning(Control, Session.take_control))
    wait_for_handback = blocking_method(Session.wait_for_handback)
    manifest = blocking_method(Session.manifest)
    state = blocking_method(Session.state)
    move = blocking_method(Session.move)
    publish = blocking_method(Session.publish)
    start_episode = blocking_method(Session.start_episode)
    keep_episode = blocking_method(Session.keep_episode)
    discard_episode = blocking_method(Session.discard_episode)
    episodes = blocking_method(Session.episodes)
    stop = blocking_method(Session.stop)
    emergency_stop = blocking_method(Session.emergency_stop)
    reset_emergency_stop = blocking_method(Session.reset_emergency_stop)


connect = blocking_function(returning(Robot, _session.connect))
