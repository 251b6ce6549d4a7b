"""A real hub and bridge, with a robot on the socket that is written on the package too."""

import itertools
import json
import queue
import subprocess
import threading
import time
from pathlib import Path

import grpc
import numpy as np
import reins
from reins.v1.camera_pb2 import RenditionId, ViewerReport, WatchVideoRequest
from reins.v1.router_pb2_grpc import RouterServiceStub
from reins.v1.teleop_pb2 import DriveRequest
from reins.v1.teleop_pb2_grpc import TeleopServiceStub

CHECKOUT = Path(__file__).resolve().parents[2]
REINS = ["node", CHECKOUT / "cli" / "main.ts"]
CAMERAS = ["front", "wrist"]
# Each tick's number is drawn as a grey, in steps that outlast the encoder.
GREYS = 16


def eventually(check, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.01)
    return result


def drawn_tick(image):
    return round(image[:, :40].mean() / GREYS)


class Hub:
    def __init__(self, state, robot_file="robot.yaml", roles=("viewer", "driver", "admin")):
        self.robot_file = Path(__file__).with_name(robot_file)
        self.state = state
        self.socket = state / "robots" / "cart" / "bridge.sock"
        self.keys = {role: self._add_key(role) for role in roles}
        self.start(0)

    def start(self, port):
        flags = ["--json", "--no-rtc", "--no-open", "--port", str(port), "--state", self.state]
        command = [*REINS, "run", self.robot_file, *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        ready = next((event for event in map(json.loads, self.process.stdout) if event["event"] == "ready"), None)
        assert ready, "reins run ended: see its standard error"
        self.url, self.pin = ready["url"], ready["pin"]
        self.port = int(self.url.rpartition(":")[2])
        threading.Thread(target=self.process.stdout.read, daemon=True).start()

    def close(self):
        self.process.terminate()
        self.process.wait()

    def _add_key(self, role):
        command = [*REINS, "key", "add", role, "--role", role, "--state", self.state]
        return subprocess.check_output(command, text=True).strip()


class Cart:
    """At 30 Hz it sends two pictures and its state, all with the tick's number."""

    def __init__(self, socket):
        self.bridge = reins.attach(socket=socket)
        self.motors = self.bridge.motors()
        self.frozen = set()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self):
        self._closed.set()
        self._thread.join()
        self.bridge.close()

    def _run(self):
        for tick in itertools.count():
            if self._closed.wait(1 / 30):
                return
            now_ms = time.monotonic() * 1000
            image = np.full((96, 128, 3), tick % GREYS * GREYS, np.uint8)
            image[:, 64:] = (255, 0, 0)
            for camera in set(CAMERAS) - self.frozen:
                self.bridge.send_picture(camera, image, capture_ms=now_ms)
            self.bridge.send_joints({"shoulder": 0.25, "elbow": -0.5})
            self.bridge.send("state", {"tick": tick, "ms": now_ms}, capture_ms=now_ms)


class Person:
    """Takes control as the cockpit does, and watches by JPEG, so the robot gives programs its small rendition."""

    def __init__(self, hub):
        self._requests = queue.Queue()
        self._requests.put(DriveRequest(acquire=DriveRequest.Acquire(person=True, blind=True, viewer_id="page")))
        self._channel = grpc.insecure_channel(f"127.0.0.1:{hub.port}")
        metadata = [("authorization", f"Bearer {hub.keys['admin']}")]
        self._call = TeleopServiceStub(self._channel).Drive(iter(self._requests.get, None), metadata=metadata)
        assert next(self._call).HasField("granted")
        self._reports = queue.Queue()
        report = ViewerReport(rendition=RenditionId(camera="front", jpeg=True))
        self._reports.put(WatchVideoRequest(report=report, viewer_id="page"))
        self._video = RouterServiceStub(self._channel).WatchVideo(iter(self._reports.get, None), metadata=metadata)
        threading.Thread(target=self._send_heartbeats, daemon=True).start()

    def _send_heartbeats(self):
        while not self._call.done():
            self._requests.put(DriveRequest(heartbeat=DriveRequest.Heartbeat()))
            time.sleep(0.3)

    def hand_back(self):
        self._requests.put(DriveRequest(hand_back=DriveRequest.HandBack()))
        assert next(each for each in self._call if each.HasField("ended")).ended.code == "handed_back"
        self._requests.put(None)
        self._reports.put(None)
        self._channel.close()
