"""Runs the package's coroutines on a thread of its own, and makes blocking and asyncio methods of them.

The links are served there for asyncio callers too, so a policy that holds up its own event loop builds no backlog.
"""

import asyncio
import functools
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
W = TypeVar("W")


class Closable(Protocol):
    async def close(self) -> None: ...


Core = TypeVar("Core", bound=Closable)

_start_lock = threading.Lock()


@functools.cache
def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="reins", daemon=True).start()
    return loop


def link_loop() -> asyncio.AbstractEventLoop:
    with _start_lock:
        return _start_loop()


def run_blocking(work: Coroutine[Any, Any, R]) -> R:
    future = asyncio.run_coroutine_threadsafe(work, link_loop())
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, a move or a request for the lease must not go on.


async def run_async(work: Coroutine[Any, Any, R]) -> R:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, link_loop()))


class Handle(Generic[Core]):
    """The caller's end of an object that lives on the package's thread."""

    def __init__(self, core: Core) -> None:
        self._core = core


def blocking_function(function: Callable[P, Coroutine[Any, Any, R]]) -> Callable[P, R]:
    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return run_blocking(function(*args, **kwargs))

    return call


def async_function(function: Callable[P, Coroutine[Any, Any, R]]) -> Callable[P, Coroutine[Any, Any, R]]:
    @functools.wraps(function)
    async def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return await run_async(function(*args, **kwargs))

    return call


def blocking_method(
    method: Callable[Concatenate[Core, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate[Handle[Core], P], R]:
    def call(self: Handle[Core], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return run_blocking(method(self._core, *args, **kwargs))

    functools.update_wrapper(call, method)
    return call


def async_method(
    method: Callable[Concatenate[Core, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate[Handle[Core], P], Coroutine[Any, Any, R]]:
    async def call(self: Handle[Core], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await run_async(method(self._core, *args, **kwargs))

    functools.update_wrapper(call, method)
    return call


def returning(
    handle: Callable[[R], W], function: Callable[P, Coroutine[Any, Any, R]]
) -> Callable[P, Coroutine[Any, Any, W]]:
    """The same function, with its result in a handle."""

    @functools.wraps(function)
    async def call(*args: P.args, **kwargs: P.kwargs) -> W:
        return handle(await function(*args, **kwargs))

    return call


async def wait_for_event(event: asyncio.Event, seconds: float | None) -> None:
    """Returns at the event's next `set`, or after that long."""
    event.clear()
    timer = None if seconds is None else asyncio.get_running_loop().call_later(seconds, event.set)
    try:
        await event.wait()
    finally:
        if timer:
            timer.cancel()
