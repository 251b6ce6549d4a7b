"""A robot in Python: it sends a camera and its pose, and is driven. Needs `pip install grpcio grpcio-tools`.

Usage: robot.py [SOCKET]. Replace set_motors and take_picture with your own.
"""

import json
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import grpc

sys.path.append(str(Path(__file__).resolve().parents[2] / "proto"))
messages, services = grpc.protos_and_services("reins/v1/bridge.proto")

SOCKET = sys.argv[1] if len(sys.argv) > 1 else Path.home() / ".local/state/reins/robots/cart/bridge.sock"
WIDTH, HEIGHT = 320, 240
STOPPED = (0.0, 0.0)

options = [("grpc.max_reconnect_backoff_ms", 1000)]
bridge = services.BridgeServiceStub(grpc.insecure_channel(f"unix:{os.path.abspath(SOCKET)}", options))
command = (STOPPED, 0.0)  # Forward and turning speed, and when they expire.
pose = {"x": 0.0, "y": 0.0, "yaw": 0.0}
watched: set[str] = set()


def set_motors(speeds: tuple[float, float]) -> None:
    print("motors", *speeds, flush=True)


def take_picture() -> bytes:
    """Stripes that slide as the cart turns and drives."""
    shift = int(200 * (pose["x"] - pose["yaw"]))
    row = b"".join(b"\xf0\x90\x20" if (x + shift) // 40 % 2 else b"\x20\x30\x50" for x in range(WIDTH))
    return row * HEIGHT


def receive_twists() -> None:
    global command
    try:
        for output in bridge.ReceiveTwists(messages.ReceiveTwistsRequest()):
            if output.HasField("twist"):
                command = ((output.twist.vx, output.twist.wz), (output.sent_ms + output.valid_ms) / 1000)
    finally:
        command = (STOPPED, 0.0)  # The bridge has gone.


def follow_state() -> None:
    global watched
    for state in bridge.FollowState(messages.FollowStateRequest()):
        watched = set(state.watched)


def send_what_is_watched() -> None:
    while True:
        if "front" in watched:
            picture = messages.Picture(format="rgb8", width=WIDTH, height=HEIGHT, data=take_picture())
            bridge.Send(messages.SendRequest(name="front", picture=picture), timeout=2)
        if "odom" in watched:
            bridge.Send(messages.SendRequest(name="odom", json=json.dumps(pose)), timeout=2)
        time.sleep(1 / 15)


def keep_running(task: Callable[[], None]) -> None:
    while True:
        try:
            task()
        except grpc.RpcError as error:
            print(f"{task.__name__}: {error.details()}", file=sys.stderr)
        time.sleep(0.5)


for each in (receive_twists, follow_state, send_what_is_watched):
    threading.Thread(target=keep_running, args=(each,), daemon=True).start()

# This loop never waits for the bridge, so a frozen bridge cannot hold the throttle open.
applied = STOPPED
try:
    while True:
        speeds, expiry = command
        if time.clock_gettime(time.CLOCK_MONOTONIC) > expiry:
            speeds = STOPPED
        if speeds != applied:
            set_motors(applied := speeds)
        pose["yaw"] += speeds[1] * 0.01
        pose["x"] += speeds[0] * math.cos(pose["yaw"]) * 0.01
        pose["y"] += speeds[0] * math.sin(pose["yaw"]) * 0.01
        time.sleep(0.01)
finally:
    set_motors(STOPPED)
