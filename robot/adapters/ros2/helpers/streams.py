"""Writes the command streams and nothing else. It stops a velocity itself when its input goes silent or closes.

A position needs no such stop: its controller keeps the last one.

Usage: streams.py STREAMS_JSON SILENCE_MS
"""

from __future__ import annotations

import json
import select
import signal
import sys
import time
from typing import Any

from common import Pipe, RosClock, make_node, shut_down
from controllers import TYPES_BY_KIND, GripperActionOutput, Stream, TopicOutput, open_output, types_at

# isort: split
from rclpy.executors import SingleThreadedExecutor

LOOK_PERIOD_S = 0.25
# A subscriber may be best effort, so the helper's own zero is sent this often.
ZERO_COPIES = 3


class Controller:
    """One stream's address, in the type that the node behind it wants."""

    def __init__(self, node: Any, clock: RosClock, stream: Stream) -> None:
        self._node = node
        self._clock = clock
        self._stream = stream
        self._is_velocity = stream["kind"] in ("twist", "velocity")
        self._output: TopicOutput | GripperActionOutput | None = None
        self._running = False
        self._heard_at = 0.0
        self._listeners = 0
        self._joins = 0
        self._needs_stop = False
        self._zero_owed = False

    def write(self, values: list[float], is_stop: bool) -> None:
        listeners = self._output.listeners() if self._output else 0
        # A controller that restarts joins before its old self is missed. It must not set off on a held command.
        if self._running and listeners > self._listeners and not is_stop:
            self._joins += 1
            self._needs_stop = True
            self.stop()
        self._listeners = listeners
        if is_stop:
            self._needs_stop = False
        elif self._needs_stop:
            return
        # A helper that replaces a dead one gets its zero before the controller has found it.
        self._zero_owed = is_stop and self._is_velocity and listeners == 0
        if self._output:
            if not is_stop and not self._running:
                self._output.start()
            self._output.write(values, is_stop)
        self._running = not is_stop
        self._heard_at = time.monotonic()

    def stop_due_at(self, silence_s: float) -> float:
        return self._heard_at + silence_s if self._running else float("inf")

    def stop(self) -> None:
        if self._running and self._is_velocity:
            self._write_zero()
        self._running = False

    def flush(self) -> None:
        if self._output:
            self._output.flush()

    def look(self) -> dict[str, Any]:
        """Follows the controller as it comes and goes, and reports on it."""
        types = types_at(self._node, self._stream["address"])
        accepted = TYPES_BY_KIND[self._stream["kind"]]
        wanted = next((each for each in accepted if each in types), None)
        status = {"types": types, "accepted": accepted, "matched": False, "joins": self._joins}
        try:
            if wanted and (not self._output or self._output.type_name != wanted):
                self._reopen(wanted)
            if self._output:
                self._output.look()
        except ImportError as error:
            return {**status, "missingPackage": error.name}
        matched = bool(wanted and self._output and self._output.listeners() > 0)
        if matched and self._zero_owed:
            self._zero_owed = False
            self._write_zero()
        return {**status, "matched": matched}

    def _reopen(self, type_name: str) -> None:
        self.stop()
        if self._output:
            self._output.close()
            self._output = None
        self._output = open_output(self._node, self._clock, self._stream, type_name)

    def _write_zero(self) -> None:
        for _ in range(ZERO_COPIES):
            if self._output:
                self._output.write([0.0] * len(self._stream["axes"]), True)


def serve(pipe: Pipe, node: Any, clock: RosClock, controllers: dict[str, Controller], silence_s: float) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    look_at = time.monotonic()
    taken = 0
    while True:
        due = min([look_at, *(each.stop_due_at(silence_s) for each in controllers.values())])
        if select.select([0], [], [], max(0.0, due - time.monotonic()))[0]:
            waiting = [header for header, _ in pipe.receive()]
            taken += len(waiting)
            newest = {each["name"]: each for each in waiting}
            # Of a backlog, only the stops and the newest count.
            for each in waiting:
                if each["stop"] or each is newest[each["name"]]:
                    controllers[each["name"]].write([float(value) for value in each["values"]], each["stop"])
        for controller in controllers.values():
            if time.monotonic() >= controller.stop_due_at(silence_s):
                controller.stop()
        # Takes the answers to goals and calls, which would otherwise pile up.
        executor.spin_once(timeout_sec=0)
        if time.monotonic() >= look_at:
            clock.look()
            pipe.send({"taken": taken, "streams": {name: each.look() for name, each in controllers.items()}})
            look_at = time.monotonic() + LOOK_PERIOD_S


def main(streams_json: str, silence_ms: str) -> None:
    pipe = Pipe()
    node, clock = make_node("streams"), RosClock("streams")
    controllers = {each["name"]: Controller(node, clock, each) for each in json.loads(streams_json)}
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        serve(pipe, node, clock, controllers, float(silence_ms) / 1000)
    except (EOFError, BrokenPipeError):
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for controller in controllers.values():
            controller.stop()
        for controller in controllers.values():
            controller.flush()
        shut_down()


if __name__ == "__main__":
    main(*sys.argv[1:])
