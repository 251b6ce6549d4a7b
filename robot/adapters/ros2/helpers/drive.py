"""Publishes the drive topic and nothing else. It sends the zero itself when its input goes silent or closes.

Usage: drive.py TOPIC SILENCE_MS
"""

from __future__ import annotations

import select
import signal
import sys
import time
from typing import Any

from common import NODE_PREFIX, Pipe, RosClock, count_listeners, make_node, publish, shut_down

# isort: split
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.qos import ReliabilityPolicy

Velocity = tuple[float, float, float]

ZERO: Velocity = (0.0, 0.0, 0.0)
STAMPED = "geometry_msgs/msg/TwistStamped"
LOOK_PERIOD_S = 0.25
ZERO_REPEAT_S = 0.03


class Base:
    """The topic, in the type that its subscribers want."""

    def __init__(self, topic: str) -> None:
        self._node = make_node("drive")
        self._clock = RosClock("drive")
        self._topic = topic
        self._stamped = False
        self._publisher: Any = self._node.create_publisher(Twist, topic, 2)
        self._zero_owed = False
        self._subscriber_count = 0
        self._inspected = False
        self._joins = 0
        self._needs_zero = False
        self.moving = False
        self.repeats_at: list[float] = []

    def write(self, velocity: Velocity) -> None:
        # A base that restarts joins before its old self is missed. It must not set off on a command that was held.
        count = self._publisher.get_subscription_count()
        # Listing subscribers is slow, and a base that is alone needs none.
        if count > 1 or self._inspected:
            count = count_listeners(self._node, self._publisher)
        if self.moving and count > self._subscriber_count:
            self._joins += 1
            self._needs_zero = True
        self._subscriber_count = count
        self._needs_zero = self._needs_zero and velocity != ZERO
        if self._needs_zero:
            velocity = ZERO
        self._publish(velocity)
        self.moving = velocity != ZERO
        # A helper that replaces a dead one gets its zero before the base has found it.
        self._zero_owed = not self.moving and count_listeners(self._node, self._publisher) == 0
        lossy = not self.moving and any(
            each.qos_profile.reliability != ReliabilityPolicy.RELIABLE for each in self._subscribers()
        )
        repeats = (1, 2) if lossy else ()
        self.repeats_at = [time.monotonic() + ZERO_REPEAT_S * count for count in repeats]

    def repeat_zero(self) -> None:
        while self.repeats_at and self.repeats_at[0] <= time.monotonic():
            del self.repeats_at[0]
            self._publish(ZERO)

    def look(self) -> dict[str, Any]:
        """Follows the subscribers, and reports them."""
        self._clock.look()
        subscribers = self._subscribers()
        types = sorted({each.topic_type for each in subscribers})
        if types and (STAMPED in types) != self._stamped:
            self.stop()
            self._node.destroy_publisher(self._publisher)
            self._stamped = not self._stamped
            self._publisher = self._node.create_publisher(TwistStamped if self._stamped else Twist, self._topic, 2)
        listeners = count_listeners(self._node, self._publisher)
        self._inspected = listeners < self._publisher.get_subscription_count()
        matched = listeners > 0
        if self._zero_owed and matched:
            self.write(ZERO)
        nodes = sorted({each.node_name for each in subscribers})
        return {"types": types, "nodes": nodes, "matched": matched, "joins": self._joins}

    def stop(self) -> None:
        """Zeroes a moving base, and waits until the zero has had every chance to arrive."""
        if self.moving:
            self.write(ZERO)
        while self.repeats_at:
            time.sleep(ZERO_REPEAT_S)
            self.repeat_zero()
        self._publisher.wait_for_all_acked(Duration(seconds=0.5))

    def _subscribers(self) -> list[Any]:
        everyone = self._node.get_subscriptions_info_by_topic(self._topic)
        return [each for each in everyone if not each.node_name.startswith(NODE_PREFIX)]

    def _publish(self, velocity: Velocity) -> None:
        message = twist = Twist()
        twist.linear.x, twist.linear.y, twist.angular.z = velocity
        if self._stamped:
            message = TwistStamped(twist=twist)
            message.header.stamp = self._clock.now()
            message.header.frame_id = "base_link"
        publish(self._publisher, message)


def serve(pipe: Pipe, base: Base, silence_s: float) -> None:
    heard_at = look_at = time.monotonic()
    taken = 0
    while True:
        due = min([look_at, *base.repeats_at, *([heard_at + silence_s] if base.moving else [])])
        if select.select([0], [], [], max(0.0, due - time.monotonic()))[0]:
            waiting = [(float(each["vx"]), float(each["vy"]), float(each["wz"])) for each, _ in pipe.receive()]
            taken += len(waiting)
            # Of a backlog, only a stop and the newest count.
            if ZERO in waiting[:-1] and waiting[-1] != ZERO:
                base.write(ZERO)
            if waiting:
                base.write(waiting[-1])
                heard_at = time.monotonic()
        if base.moving and time.monotonic() >= heard_at + silence_s:
            base.write(ZERO)
        base.repeat_zero()
        if time.monotonic() >= look_at:
            pipe.send({**base.look(), "taken": taken})
            look_at = time.monotonic() + LOOK_PERIOD_S


def main(topic: str, silence_ms: str) -> None:
    pipe = Pipe()
    base = Base(topic)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        serve(pipe, base, float(silence_ms) / 1000)
    except (EOFError, BrokenPipeError):
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        base.stop()
        shut_down()


if __name__ == "__main__":
    main(*sys.argv[1:])
