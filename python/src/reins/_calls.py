"""gRPC calls, with the package's own errors."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Generic, TypeVar

import grpc
from google.rpc.status_pb2 import Status

from .errors import LinkLost, Refused, ReinsError, SignInFailed
from .v1.channel_pb2 import PublishRejection
from .v1.error_pb2 import ErrorReason

Request = TypeVar("Request")
Response = TypeVar("Response")
Metadata = tuple[tuple[str, str], ...]

# Messages that may wait for a link that takes nothing. Past it the call ends.
MAX_UNSENT = 256
REDIAL_SECONDS = 0.5
LINK_FAILURES = {"unavailable", "deadline_exceeded", "cancelled", "internal", "unknown"}
STATUS_NAMES = {status.value[0]: status.name.lower() for status in grpc.StatusCode}


def monotonic_ms() -> float:
    """The clock of capture times, on the robot's own machine."""
    return time.monotonic() * 1000


def error_for(status: int, message: str, reason: str = "") -> ReinsError:
    name = STATUS_NAMES.get(status, "unknown")
    kind = SignInFailed if name == "unauthenticated" else LinkLost if name in LINK_FAILURES else Refused
    return kind(reason or name, message)


@contextlib.contextmanager
def typed_errors() -> Iterator[None]:
    try:
        yield
    except grpc.aio.AioRpcError as error:
        raise error_for(error.code().value[0], error.details() or error.code().name, _reason_of(error)) from None
    except grpc.aio.UsageError:
        raise LinkLost("closed", "The connection is closed.") from None


def _reason_of(error: grpc.aio.AioRpcError) -> str:
    packed = error.trailing_metadata().get("grpc-status-details-bin")
    for detail in Status.FromString(packed).details if isinstance(packed, bytes) else []:
        for message in (ErrorReason(), PublishRejection()):
            if detail.Unpack(message):
                return message.reason
    return ""


async def keep_calling(call: Callable[[], Awaitable[None]], on_end: Callable[[ReinsError | None], None]) -> None:
    """Repeats a streaming call on the bridge's socket for ever. `on_end` gets the refusal, or None if the bridge has only gone away."""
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


class TwoWayCall(Generic[Request, Response]):
    """A call on which `send` never waits. Reading it ends only with an error."""

    def __init__(
        self,
        method: "grpc.aio.StreamStreamMultiCallable[Request, Response]",
        metadata: Metadata,
        max_unsent: int = MAX_UNSENT,
    ) -> None:
        self._max_unsent = max_unsent
        self._unsent: asyncio.Queue[Request | None] = asyncio.Queue()
        self._stalled = False
        with typed_errors():
            self._call = method(self._requests(), metadata=metadata)
        self._call.add_done_callback(lambda _call: self._unsent.put_nowait(None))

    def send(self, request: Request) -> None:
        if self._unsent.qsize() >= self._max_unsent:
            self._stalled = True
            self.cancel()
        else:
            self._unsent.put_nowait(request)

    def cancel(self) -> None:
        self._call.cancel()

    async def __aiter__(self) -> AsyncIterator[Response]:
        try:
            with typed_errors():
                async for response in self._call:
                    yield response
        except asyncio.CancelledError:
            if not self._stalled:
                raise
        raise LinkLost("link_lost", "The hub takes nothing more." if self._stalled else "The hub ended the call.")

    async def _requests(self) -> AsyncIterator[Request]:
        while (request := await self._unsent.get()) is not None and not self._call.done():
            yield request
