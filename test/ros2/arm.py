"""The nodes of an arm on ros2_control with MoveIt Servo, under their real names and types. It prints what each is sent."""

from __future__ import annotations

from typing import Any

import rclpy
from control_msgs.action import GripperCommand, ParallelGripperCommand
from control_msgs.msg import JointJog
from controller_manager_msgs.msg import ControllerState
from controller_manager_msgs.srv import ListControllers
from geometry_msgs.msg import TwistStamped
from moveit_msgs.srv import ServoCommandType
from node import report
from rclpy.action.server import ActionServer
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

POSITIONS = {"shoulder": 0.25, "elbow": -0.5, "pan": 0.0, "tilt": 0.1, "rail": 0.0, "finger": 0.02, "knuckle": 0.1}
LIMITS = {
    "shoulder": ("revolute", -2, 2, 3),
    "elbow": ("revolute", -1, 1, 0.4),
    "pan": ("continuous", 0, 0, 1),
    "tilt": ("revolute", -0.5, 0.5, 1),
    "rail": ("prismatic", 0, 1, 1),
    "finger": ("prismatic", 0, 0.04, 0.1),
    "knuckle": ("revolute", 0, 0.8, 1),
}


def urdf() -> str:
    parts = [
        f'<link name="{name}_link"/><joint name="{name}" type="{kind}"><parent link="plinth"/>'
        f'<child link="{name}_link"/><limit lower="{lower}" upper="{upper}" velocity="{speed}" effort="1"/></joint>'
        for name, (kind, lower, upper, speed) in LIMITS.items()
    ]
    return f'<robot name="arm">{"".join(parts)}<link name="plinth"/></robot>'


def main() -> None:
    rclpy.init()
    executor = SingleThreadedExecutor()

    def node(name: str, **parameters: Any) -> Any:
        made = rclpy.create_node(name)
        made.declare_parameters("", list(parameters.items()))
        executor.add_node(made)
        return made

    def listen(owner: Any, message_type: Any, topic: str) -> None:
        name = f"/{owner.get_name()}/{topic}"
        owner.create_subscription(message_type, name, lambda message: report(name, message), 100)

    def grip(owner: Any, action: Any) -> None:
        name = f"/{owner.get_name()}/gripper_cmd"

        def run(handle: Any) -> Any:
            report(name, handle.request)
            handle.succeed()
            return action.Result()

        ActionServer(owner, action, name, run)

    def switch(request: Any, response: Any) -> Any:
        report("switch", request.command_type)
        return response

    def list_controllers(_request: Any, response: Any) -> Any:
        states = {"arm": "active", "spare": "inactive"}
        response.controller = [ControllerState(name=name, state=state) for name, state in states.items()]
        return response

    listen(node("arm", joints=["shoulder", "elbow"]), JointTrajectory, "joint_trajectory")
    listen(node("head", joints=["pan", "tilt"], interface_name="position"), Float64MultiArray, "commands")
    listen(node("rail", joints=["rail"], interface_name="velocity"), Float64MultiArray, "commands")
    listen(node("spare", joints=["shoulder", "elbow"], interface_name="position"), Float64MultiArray, "commands")
    listen(node("torque", joints=["shoulder", "elbow"], interface_name="effort"), Float64MultiArray, "commands")
    grip(node("hand", joint="finger", max_effort=20.0), GripperCommand)
    grip(node("claw", joint="knuckle"), ParallelGripperCommand)
    servo = node("servo_node")
    listen(servo, TwistStamped, "delta_twist_cmds")
    listen(servo, JointJog, "delta_joint_cmds")
    servo.create_publisher(JointTrajectory, "/arm/joint_trajectory", 1)
    servo.create_service(ServoCommandType, "/servo_node/switch_command_type", switch)

    manager = node("controller_manager")
    manager.create_service(ListControllers, "/controller_manager/list_controllers", list_controllers)
    kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    manager.create_publisher(String, "/robot_description", kept).publish(String(data=urdf()))
    states = manager.create_publisher(JointState, "/joint_states", 10)
    manager.create_timer(
        0.02, lambda: states.publish(JointState(name=list(POSITIONS), position=list(POSITIONS.values())))
    )
    report("ready", True)
    executor.spin()


if __name__ == "__main__":
    main()
