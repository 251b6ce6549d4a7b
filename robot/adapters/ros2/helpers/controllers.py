"""How a stream's values reach each kind of ROS controller."""

from __future__ import annotations

import time
from importlib import import_module
from typing import Any

from common import NODE_PREFIX, RosClock, count_listeners, publish

# isort: split
from rclpy.action.client import ActionClient
from rclpy.duration import Duration

Stream = dict[str, Any]

TWIST = "geometry_msgs/msg/Twist"
TWIST_STAMPED = "geometry_msgs/msg/TwistStamped"
ARRAY = "std_msgs/msg/Float64MultiArray"
TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
JOINT_JOG = "control_msgs/msg/JointJog"
GRIPPER = "control_msgs/action/GripperCommand"
PARALLEL_GRIPPER = "control_msgs/action/ParallelGripperCommand"
SERVO_SWITCH = "moveit_msgs/srv/ServoCommandType"

TYPES_BY_KIND = {
    "twist": (TWIST_STAMPED, TWIST),
    "velocity": (ARRAY, JOINT_JOG),
    "position": (TRAJECTORY, ARRAY),
    "head": (TRAJECTORY, ARRAY),
    "gripper": (PARALLEL_GRIPPER, GRIPPER, TRAJECTORY, ARRAY),
}
TWIST_AXES = ("x", "y", "z", "roll", "pitch", "yaw")
# Three commands long, so that the trajectory controller does not come to rest between two of them.
POINT_AHEAD_NS = 100_000_000
# Each goal preempts the last and is logged, so they are sent less often than commands come.
GOAL_PERIOD_S = 0.1


def load_type(name: str) -> Any:
    package, kind, base = name.split("/")
    return getattr(import_module(f"{package}.{kind}"), base)


def types_at(node: Any, address: str) -> list[str]:
    """The types in which the robot's own nodes take a topic or serve an action."""
    subscribers = node.get_subscriptions_info_by_topic(address)
    types = {each.topic_type for each in subscribers if not each.node_name.startswith(NODE_PREFIX)}
    # Only an action's server publishes its feedback.
    for server in node.get_publishers_info_by_topic(f"{address}/_action/feedback"):
        types.add(server.topic_type.removesuffix("_FeedbackMessage"))
    return sorted(types)


class TopicOutput:
    """Publishes each output as one message."""

    def __init__(self, node: Any, clock: RosClock, stream: Stream, type_name: str) -> None:
        self.type_name = type_name
        self._node = node
        self._clock = clock
        self._stream = stream
        self._type = load_type(type_name)
        self._publisher = node.create_publisher(self._type, stream["address"], 2)
        self._switch_name = stream["address"].rsplit("/", 1)[0] + "/switch_command_type"
        self._switch: Any = None

    def listeners(self) -> int:
        return count_listeners(self._node, self._publisher)

    def look(self) -> None:
        """Finds MoveIt Servo's switch beside the topic. Servo ignores a kind of command until it is told to expect it."""
        if self._switch or self.type_name not in (TWIST_STAMPED, JOINT_JOG):
            return
        if (self._switch_name, [SERVO_SWITCH]) in self._node.get_service_names_and_types():
            self._switch = self._node.create_client(load_type(SERVO_SWITCH), self._switch_name)

    def start(self) -> None:
        if self._switch and self._switch.service_is_ready():
            request = self._switch.srv_type.Request
            self._switch.call_async(
                request(command_type=request.JOINT_JOG if self.type_name == JOINT_JOG else request.TWIST)
            )

    def write(self, values: list[float], _is_stop: bool) -> None:
        message = self._type()
        axes = self._stream["axes"]
        if self.type_name in (TWIST_STAMPED, JOINT_JOG):
            # Servo drops a command whose stamp is old.
            message.header.stamp = self._clock.now()
            message.header.frame_id = self._stream["frame"]
        if self.type_name == ARRAY:
            message.data = values
        elif self.type_name == JOINT_JOG:
            message.joint_names, message.velocities = axes, values
        elif self.type_name == TRAJECTORY:
            # With no stamp, the controller starts it now.
            point = load_type(f"{TRAJECTORY}Point")(positions=values)
            point.time_from_start.nanosec = POINT_AHEAD_NS
            message.joint_names, message.points = axes, [point]
        else:
            twist = message.twist if self.type_name == TWIST_STAMPED else message
            for axis, value in zip(axes, values, strict=True):
                index = TWIST_AXES.index(axis)
                setattr(twist.linear if index < 3 else twist.angular, "xyz"[index % 3], value)
        publish(self._publisher, message)

    def flush(self) -> None:
        """Waits until the last message has had every chance to arrive."""
        self._publisher.wait_for_all_acked(Duration(seconds=0.3))

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)
        if self._switch:
            self._node.destroy_client(self._switch)


class GripperActionOutput:
    """Sends positions as goals. It never cancels one: the controller would then hold where it is, and lose its grip."""

    def __init__(self, node: Any, stream: Stream, type_name: str) -> None:
        self.type_name = type_name
        self._stream = stream
        self._type = load_type(type_name)
        self._client: Any = ActionClient(node, self._type, stream["address"])
        self._sent: list[float] | None = None
        self._sent_at = 0.0

    def listeners(self) -> int:
        return int(self._client.server_is_ready())

    def look(self) -> None:
        pass

    def start(self) -> None:
        self._sent = None

    def write(self, values: list[float], is_stop: bool) -> None:
        if values == self._sent or (not is_stop and time.monotonic() < self._sent_at + GOAL_PERIOD_S):
            return
        self._sent, self._sent_at = values, time.monotonic()
        goal = self._type.Goal()
        effort = self._stream.get("maxEffort")
        if self.type_name == GRIPPER:
            goal.command.position, goal.command.max_effort = values[0], float(effort or 0)
        else:
            goal.command.name, goal.command.position = self._stream["axes"], values
            goal.command.effort = [float(effort)] if effort else []
        self._client.send_goal_async(goal)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        self._client.destroy()


def open_output(node: Any, clock: RosClock, stream: Stream, type_name: str) -> TopicOutput | GripperActionOutput:
    if type_name in (GRIPPER, PARALLEL_GRIPPER):
        return GripperActionOutput(node, stream, type_name)
    return TopicOutput(node, clock, stream, type_name)
