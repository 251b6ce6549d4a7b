"""A real ROS 2 node that a test tells what to publish, subscribe to and serve. Both ways it speaks JSON lines."""

from __future__ import annotations

import json
import queue
import sys
import threading
import time
from importlib import import_module
from typing import Any

import rclpy
from rclpy.action.server import ActionServer, CancelResponse, GoalResponse
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.task import Future

Order = dict[str, Any]


def class_of(name: str) -> Any:
    package, *kind, base = name.split("/")
    return getattr(import_module(f"{package}.{kind[0] if kind else 'msg'}"), base)


def fill(message: Any, fields: Order) -> Any:
    """Numbers that JSON cannot hold come as text, and bytes as {"hex": ...}."""

    def convert(kind: str, value: Any) -> Any:
        if "/" in kind:
            return fill(class_of(kind)(), value)
        return float(value) if kind in ("float", "double") else int(value) if "int" in kind else value

    for name, value in fields.items():
        kind = message.get_fields_and_field_types()[name].removeprefix("sequence<").split("[")[0].rstrip(">")
        if isinstance(value, dict) and "hex" in value:
            setattr(message, name, bytes.fromhex(value["hex"]))
        elif isinstance(value, list):
            setattr(message, name, [convert(kind, item) for item in value])
        else:
            setattr(message, name, convert(kind, value))
    return message


def plain(value: Any) -> Any:
    if hasattr(value, "get_fields_and_field_types"):
        return {name: plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if hasattr(value, "tolist") or isinstance(value, list):
        return [plain(item) for item in (value if isinstance(value, list) else value.tolist())]
    if isinstance(value, int) and abs(value) >= 2**53:
        return str(value)
    return value[0] if isinstance(value, bytes) else value


def report(name: str, value: Any) -> None:
    print(json.dumps({"name": name, "value": plain(value), "ms": time.monotonic() * 1000}), flush=True)


def qos_of(order: Order) -> QoSProfile:
    return QoSProfile(
        depth=100,
        reliability=ReliabilityPolicy.BEST_EFFORT if order.get("bestEffort") else ReliabilityPolicy.RELIABLE,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if order.get("durable") else DurabilityPolicy.VOLATILE,
    )


class Puppet:
    def __init__(self) -> None:
        self.node = rclpy.create_node("puppet")
        self.closers: list[Any] = []
        self.messages: dict[str, Any] = {}
        self.publishers: dict[str, Any] = {}
        self.goals: dict[str, list[tuple[Any, Any]]] = {}

    def publish(self, order: Order) -> None:
        """Once, or with `hz` for ever. It reports how many subscribe whenever that changes."""
        publisher = self.node.create_publisher(class_of(order["type"]), order["name"], qos_of(order))
        message = self.messages[order["name"]] = fill(class_of(order["type"])(), order["message"])
        self.publishers[order["name"]] = publisher
        counts = [0]

        def tick() -> None:
            if "stampStepNs" in order:
                message.header.stamp.nanosec += order["stampStepNs"]
            if "hz" in order:
                publisher.publish(message)
            if publisher.get_subscription_count() != counts[-1]:
                counts.append(publisher.get_subscription_count())
                report(f"{order['name']} subscribers", counts[-1])

        publisher.publish(message)
        timer = self.node.create_timer(1 / order.get("hz", 20), tick)
        self.closers += [lambda: self.node.destroy_timer(timer), lambda: self.node.destroy_publisher(publisher)]

    def change(self, order: Order) -> None:
        fill(self.messages[order["name"]], order["message"])

    def send(self, order: Order) -> None:
        """One more message from the topic's newest publisher."""
        self.publishers[order["name"]].publish(fill(class_of(order["type"])(), order["message"]))

    def subscribe(self, order: Order) -> None:
        name = order["name"]
        made = self.node.create_subscription(class_of(order["type"]), name, lambda m: report(name, m), qos_of(order))
        self.closers.append(lambda: self.node.destroy_subscription(made))

    def serve(self, order: Order) -> None:
        def answer(request: Any, response: Any) -> Any:
            report(order["name"], request)
            return fill(response, order["message"])

        service = self.node.create_service(class_of(order["type"]), order["name"], answer)
        self.closers.append(lambda: self.node.destroy_service(service))

    def call(self, order: Order) -> None:
        """Once its server is there. The response is reported under the service's name."""
        service = class_of(order["type"])
        client = self.node.create_client(service, order["name"])
        client.wait_for_service()
        answer = client.call_async(fill(service.Request(), order["message"]))
        answer.add_done_callback(lambda done: report(order["name"], done.result()))

    def act(self, order: Order) -> None:
        """Its goals run until `finish` ends them. It rejects one whose station is "closed"."""
        name, action = order["name"], class_of(order["type"])

        def judge(goal: Any) -> Any:
            report(name, goal)
            return GoalResponse.REJECT if goal.station == "closed" else GoalResponse.ACCEPT

        def cancel(handle: Any) -> Any:
            report(f"{name} cancelled", handle.request.station)
            return CancelResponse.ACCEPT

        async def run(handle: Any) -> Any:
            result = Future(executor=rclpy.get_global_executor())
            self.goals.setdefault(name, []).append((handle, result))
            report(f"{name} running", len(self.goals[name]))
            return await result

        ActionServer(self.node, action, name, run, goal_callback=judge, cancel_callback=cancel)

    def feedback(self, order: Order) -> None:
        handle, _ = self.goals[order["name"]][-1]
        handle.publish_feedback(fill(class_of(order["type"]).Feedback(), order["message"]))

    def finish(self, order: Order) -> None:
        """Ends the newest goal. `how` is succeed, abort or canceled."""
        handle, result = self.goals[order["name"]].pop()
        getattr(handle, order["how"])()
        result.set_result(fill(class_of(order["type"]).Result(), order["message"]))

    def clear(self, _order: Order) -> None:
        while self.closers:
            self.closers.pop(0)()


def main() -> None:
    rclpy.init()
    puppet = Puppet()
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()

    def obey() -> None:
        while not lines.empty():
            order = json.loads(lines.get())
            getattr(puppet, order["op"])(order)
            report("done", order["id"])

    wake = puppet.node.create_guard_condition(obey)

    def read() -> None:
        for line in sys.stdin:
            lines.put(line)
            wake.trigger()

    threading.Thread(target=read, daemon=True).start()
    rclpy.spin(puppet.node)


if __name__ == "__main__":
    main()
