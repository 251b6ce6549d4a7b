"""Moves raw CDR between ROS 2 and the bridge, and reports the graph. The bridge makes every choice."""

from __future__ import annotations

import os
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

from common import Header, Pipe, RosClock, count_listeners, make_node, publish, shut_down
from definitions import class_of, definition_of
from large_messages import SharedFrames, prefer_large_sockets

# isort: split
import rclpy
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.subscription import Subscription
from rclpy.task import Future

GRAPH_PERIOD_S = 0.5
ENDPOINTS_PERIOD_S = 3
# Humble passes a callback the message alone.
HAS_MESSAGE_INFO = hasattr(Subscription, "CallbackType")


def qos_of(order: Header) -> QoSProfile:
    return QoSProfile(
        depth=order["depth"],
        reliability=ReliabilityPolicy.RELIABLE if order["reliable"] else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if order["durable"] else DurabilityPolicy.VOLATILE,
    )


def describe(endpoint: Any) -> Header:
    return {
        "node": endpoint.node_name,
        "type": endpoint.topic_type,
        "reliable": endpoint.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
        "durable": endpoint.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
    }


class Relay:
    """Each `do_` method serves one kind of order. What it returns is the reply; None means that it replies later."""

    role = "relay"
    graph_period_s = GRAPH_PERIOD_S

    def __init__(self) -> None:
        self._pipe = Pipe()
        self._shared = SharedFrames()
        self._large_sockets = prefer_large_sockets()
        self._node = make_node(self.role)
        self._clock = RosClock(self.role)
        self._orders: queue.SimpleQueue[tuple[Header, bytes]] = queue.SimpleQueue()
        self._wake = self._node.create_guard_condition(self._serve)
        self._watched: list[str] = []
        self._graph: Header = {}
        self._endpoints: dict[str, tuple[object, Header]] = {}
        self._closers: dict[int, Callable[[], object]] = {}
        self._publishers: dict[int, Any] = {}
        self._clients: dict[tuple[str, str], Any] = {}
        self._unanswered: dict[str, list[Any]] = {}

    def run(self) -> None:
        self._node.create_timer(self.graph_period_s, self._report)
        threading.Thread(target=self._read, daemon=True).start()
        self._report()
        rclpy.spin(self._node)

    def _read(self) -> None:
        try:
            while True:
                for order in self._pipe.receive():
                    self._orders.put(order)
                self._wake.trigger()
        except EOFError:
            self._orders.put(({"op": "exit"}, b""))
            self._wake.trigger()

    def _serve(self) -> None:
        while not self._orders.empty():
            order, payload = self._orders.get()
            try:
                reply = getattr(self, f"do_{order['op']}")(order, payload)
            except Exception as error:
                reply = {"error": f"{type(error).__name__}: {error}"}
            if reply is not None:
                self._pipe.send({"kind": "reply", "id": order["id"], **reply})

    def _report(self) -> None:
        node = self._node
        self._clock.look()
        topics = dict(node.get_topic_names_and_types())
        graph = {
            "kind": "graph",
            "topics": topics,
            "smallSockets": not self._large_sockets,
            "services": dict(node.get_service_names_and_types()),
            "endpoints": {topic: self._endpoints_of(topic) for topic in self._watched if topic in topics},
        }
        if graph != self._graph:
            self._graph = graph
            self._pipe.send(graph)

    def _endpoints_of(self, topic: str) -> Header:
        """Listing them is slow, so it waits for their number to change, or for a few seconds."""
        node = self._node
        stamp = (node.count_publishers(topic), node.count_subscribers(topic), time.monotonic() // ENDPOINTS_PERIOD_S)
        if topic not in self._endpoints or self._endpoints[topic][0] != stamp:
            publishers = [describe(each) for each in node.get_publishers_info_by_topic(topic)]
            subscribers = [describe(each) for each in node.get_subscriptions_info_by_topic(topic)]
            self._endpoints[topic] = (stamp, {"publishers": publishers, "subscribers": subscribers})
        return self._endpoints[topic][1]

    def do_exit(self, _order: Header, _payload: bytes) -> None:
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=0.2))
        shut_down()
        raise SystemExit

    def do_watch(self, order: Header, _payload: bytes) -> Header:
        self._watched = order["topics"]
        self._report()
        return {}

    def do_define(self, order: Header, _payload: bytes) -> Header:
        return {"definition": definition_of(order["type"])}

    def do_constants(self, order: Header, _payload: bytes) -> Header:
        message_class = class_of(order["type"])
        values = {name: getattr(message_class, name) for name in vars(type(message_class)) if name.isupper()}
        numbers = {name: value for name, value in values.items() if type(value) is int}
        return {"constants": {name: value for name, value in numbers.items() if not name.endswith("__DEFAULT")}}

    def do_now(self, _order: Header, _payload: bytes) -> Header:
        now = self._clock.now()
        return {"sec": now.sec, "nanosec": now.nanosec}

    def do_subscribe(self, order: Header, _payload: bytes) -> Header:
        def forward(data: bytes, info: Header | None) -> None:
            header = {"kind": "message", "id": order["id"]}
            if info:
                header["publishedNs"] = str(info["source_timestamp"])
            if order.get("timed") and (simulated_ms := self._clock.simulated_ms()):
                header["simulatedMs"] = simulated_ms
            if order.get("borrows") and (place := self._shared.put(data)):
                header["shared"], data = place, b""
            self._pipe.send(header, data)

        callback = forward if HAS_MESSAGE_INFO else lambda data: forward(data, None)
        subscription = self._node.create_subscription(
            class_of(order["type"]), order["topic"], callback, qos_of(order), raw=True
        )
        self._closers[order["id"]] = lambda: self._node.destroy_subscription(subscription)
        return {}

    def do_advertise(self, order: Header, _payload: bytes) -> Header:
        key = order["id"]
        self._publishers[key] = self._node.create_publisher(class_of(order["type"]), order["topic"], qos_of(order))
        self._closers[key] = lambda: self._node.destroy_publisher(self._publishers.pop(key))
        return {}

    def do_matched(self, order: Header, _payload: bytes) -> Header:
        return {"count": count_listeners(self._node, self._publishers[order["publisher"]])}

    def do_publish(self, order: Header, payload: bytes) -> Header:
        publish(self._publishers[order["publisher"]], payload)
        return {}

    def do_ready(self, order: Header, _payload: bytes) -> Header:
        return {"ready": self._client(order).service_is_ready()}

    def do_call(self, order: Header, payload: bytes) -> None:
        client = self._client(order)
        future = client.call_async(deserialize_message(payload, client.srv_type.Request))

        def answer(_future: Any) -> None:
            if self._closers.pop(order["id"], None):
                self._pipe.send({"kind": "reply", "id": order["id"]}, serialize_message(future.result()))

        future.add_done_callback(answer)
        self._closers[order["id"]] = lambda: client.remove_pending_request(future)

    def do_serve(self, order: Header, _payload: bytes) -> Header:
        """Each request goes to the bridge, which answers them in order with `respond`."""
        service_class = class_of(order["type"])
        unanswered = self._unanswered[order["service"]] = []

        async def forward(request: Any, _response: Any) -> Any:
            answer = Future(executor=rclpy.get_global_executor())
            unanswered.append(answer)
            self._pipe.send({"kind": "message", "id": order["id"]}, serialize_message(request))
            return deserialize_message(await answer, service_class.Response)

        # In the node's own group, a request that waits would block the order that answers it.
        group = ReentrantCallbackGroup()
        service = self._node.create_service(service_class, order["service"], forward, callback_group=group)
        self._closers[order["id"]] = lambda: self._node.destroy_service(service)
        return {}

    def do_respond(self, order: Header, payload: bytes) -> Header:
        self._unanswered[order["service"]].pop(0).set_result(payload)
        return {}

    def do_close(self, order: Header, _payload: bytes) -> Header:
        """Ends a subscription, a publisher, a service or the wait for a call's answer."""
        self._closers.pop(order["target"], lambda: None)()
        return {}

    def _client(self, order: Header) -> Any:
        key = (order["service"], order["type"])
        if key not in self._clients:
            self._clients[key] = self._node.create_client(class_of(order["type"]), order["service"])
        return self._clients[key]


if __name__ == "__main__":
    try:
        Relay().run()
    except BrokenPipeError:
        os._exit(0)
