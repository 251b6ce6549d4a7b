"""What both helpers need: the pipe to the bridge, a quiet node, and the robot's ROS time."""

from __future__ import annotations

import json
import os
import struct
import sys
import time
from collections.abc import Iterator
from typing import Any

try:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.node import Node
    from rclpy.qos import QoSProfile, ReliabilityPolicy
    from rclpy.signals import SignalHandlerOptions
    from rosgraph_msgs.msg import Clock
except ImportError as error:
    sys.exit(f"{sys.executable} cannot load ROS 2 ({' '.join(str(error).split())})")

Header = dict[str, Any]

NODE_PREFIX = "reins_"
INSPECTOR_ROLE = "inspector"
# The bridge kills a helper that takes 1.5 s to exit.
LINGER_S = 1.0
LENGTHS = struct.Struct("<II")


class Pipe:
    """Frames on standard input and output: two lengths, a JSON header, then a payload."""

    def __init__(self) -> None:
        # Middleware logs to standard output, which would break the framing.
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._input = bytearray()

    def send(self, header: Header, payload: bytes = b"") -> None:
        text = json.dumps(header).encode()
        self._output.write(LENGTHS.pack(len(text), len(payload)) + text)
        self._output.write(payload)
        self._output.flush()

    def receive(self) -> Iterator[tuple[Header, bytes]]:
        """Reads once, and yields the frames that are now whole. Raises EOFError when the bridge has gone."""
        data = os.read(0, 1 << 20)
        if not data:
            raise EOFError
        self._input += data
        while len(self._input) >= LENGTHS.size:
            header_size, payload_size = LENGTHS.unpack_from(self._input)
            middle = LENGTHS.size + header_size
            end = middle + payload_size
            if len(self._input) < end:
                return
            frame = json.loads(self._input[LENGTHS.size : middle]), bytes(self._input[middle:end])
            del self._input[:end]
            yield frame


def make_node(role: str) -> Node:
    if not rclpy.ok():
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    return Node(f"{NODE_PREFIX}{role}_{os.getpid()}", enable_rosout=False, start_parameter_services=False)


_published_at = float("-inf")


def publish(publisher: Any, message: Any) -> None:
    global _published_at
    publisher.publish(message)
    _published_at = time.monotonic()


def shut_down() -> None:
    """A subscriber drops what it has not yet read when the publisher leaves, so a busy one gets time to read a last zero."""
    time.sleep(max(0.0, _published_at + LINGER_S - time.monotonic()))
    rclpy.shutdown()


def count_listeners(node: Node, publisher: Any) -> int:
    """A publisher's matched subscribers, without the explorer: someone who only looks at a topic does not act on it."""
    everyone = node.get_subscriptions_info_by_topic(publisher.topic_name)
    looking = sum(each.node_name.startswith(NODE_PREFIX + INSPECTOR_ROLE) for each in everyone)
    return max(0, int(publisher.get_subscription_count()) - looking)


class RosClock:
    """Simulated time while something publishes /clock, and otherwise the system's.

    /clock may tick a thousand times a second, so it has a node of its own that is read only on demand.
    """

    def __init__(self, role: str) -> None:
        self._node = make_node(f"{role}_clock")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._subscription: Any = None
        self._simulated: Any = None

    def look(self) -> None:
        """Follows /clock as its publisher comes and goes."""
        ticking = self._node.count_publishers("/clock") > 0
        if ticking and self._subscription is None:
            qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._subscription = self._node.create_subscription(Clock, "/clock", self._tick, qos)
            self._simulated = Clock().clock
        elif not ticking and self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def now(self) -> Any:
        if self._subscription is None:
            return self._node.get_clock().now().to_msg()
        # A turn may go to the executor's own wake-up.
        for _ in range(2):
            self._executor.spin_once(timeout_sec=0)
        return self._simulated

    def simulated_ms(self) -> float | None:
        """None on the system's time, and until /clock has ticked."""
        if self._subscription is None:
            return None
        now = self.now()
        return now.sec * 1e3 + now.nanosec / 1e6 or None

    def _tick(self, message: Any) -> None:
        self._simulated = message.clock
