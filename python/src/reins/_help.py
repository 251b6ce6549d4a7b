"""A request of the robot's for a person."""

import asyncio
import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._calls import REDIAL_SECONDS, typed_errors
from ._loop import link_loop, run_async, run_blocking
from .errors import LinkLost, Refused
from .v1.bridge_pb2 import AskForHelpRequest, WithdrawHelpRequest

if TYPE_CHECKING:
    from .v1.bridge_pb2_grpc import BridgeServiceAsyncStub

FINAL_STATES = {"resolved", "withdrawn"}
# As in protocol/help.ts. It also bounds the requests that wait for a bridge that is away.
MAX_OPEN_REQUESTS = 8


@dataclass(frozen=True)
class HelpStatus:
    state: str = "unsent"
    """One of `unsent`, `waiting` and `claimed`, and at last `resolved` or `withdrawn`."""
    operator: str = ""
    """Who has claimed or resolved it."""
    note: str = ""
    """What they wrote on resolving it."""


class HelpRequest:
    """It is made again when the bridge restarts, so that the hub's request is taken up and followed to its end."""

    def __init__(self, reason: str) -> None:
        self._reason = reason
        self._status = HelpStatus()
        self._error: Refused | LinkLost | None = None
        self._reached_bridge = False
        self._withdrawing = asyncio.Event()
        self._ended = asyncio.Event()

    @property
    def status(self) -> HelpStatus:
        """The newest status, with no wait. It raises Refused if the bridge refused the request."""
        if self._error is not None:
            raise self._error.with_traceback(None)
        return self._status

    def wait(self, timeout: float | None = None) -> HelpStatus:
        """Returns the final status, or raises TimeoutError. In asyncio, use `wait_async`."""
        return run_blocking(self._wait(timeout))

    async def wait_async(self) -> HelpStatus:
        return await run_async(self._wait(None))

    def withdraw(self) -> None:
        """Takes the request back, now or when the bridge is next there. It does not wait."""
        link_loop().call_soon_threadsafe(self._withdrawing.set)

    async def _wait(self, timeout: float | None) -> HelpStatus:
        try:
            await asyncio.wait_for(self._ended.wait(), timeout)
        except asyncio.TimeoutError:  # Before Python 3.11 it is not the built-in one.
            raise TimeoutError(f"the help request was still open after {timeout} s") from None
        return self.status

    async def _run(self, stub: "BridgeServiceAsyncStub") -> None:
        try:
            while True:
                with contextlib.suppress(LinkLost), typed_errors():
                    await self._follow(stub)
                if self._status.state in FINAL_STATES:
                    return
                await asyncio.sleep(REDIAL_SECONDS)
                # Making it now, only to withdraw it, would alert people for nothing.
                if self._withdrawing.is_set() and not self._reached_bridge:
                    self._status = HelpStatus("withdrawn")
                    return
        except Refused as error:
            self._error = error
        except asyncio.CancelledError:
            self._error = LinkLost("closed", "The bridge is closed.")
            raise
        finally:
            self._ended.set()

    async def _follow(self, stub: "BridgeServiceAsyncStub") -> None:
        async def withdraw() -> None:
            await self._withdrawing.wait()
            # If the bridge has gone, the call that follows the request fails too, and both are made again.
            with contextlib.suppress(LinkLost), typed_errors():
                await stub.WithdrawHelp(WithdrawHelpRequest(reason=self._reason))

        withdrawal = None
        try:
            async for answer in stub.AskForHelp(AskForHelpRequest(reason=self._reason)):
                self._reached_bridge = True
                # Only now does the bridge have a request to withdraw.
                withdrawal = withdrawal or asyncio.create_task(withdraw())
                if answer.state != "bridge_closed":
                    self._status = HelpStatus(answer.state, answer.operator, answer.note)
        finally:
            if withdrawal:
                withdrawal.cancel()
