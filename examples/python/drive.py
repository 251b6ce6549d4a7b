"""Looks, reads and drives through a hub, with nothing but Python's own library.

REINS_KEY=... python3 drive.py http://127.0.0.1:7780      (or REINS_PIN=...)
"""

import base64
import json
import os
import struct
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator
from typing import Any

END_OF_STREAM = 2


class Refused(Exception):
    """The hub or the robot said no, and why."""


class Hub:
    """Connect's JSON protocol: each method is a POST to /reins.v1.SERVICE/METHOD."""

    def __init__(self, url: str, token: str = "", robot: str = "") -> None:
        self.url, self.token, self.robot = url.rstrip("/"), token, robot

    def call(self, method: str, **request: Any) -> Any:
        with self._post(method, "application/json", json.dumps(request).encode()) as response:
            return json.load(response)

    def stream(self, method: str, **request: Any) -> Iterator[Any]:
        """Each message has a byte of flags and four of length in front."""
        body = json.dumps(request).encode()
        with self._post(method, "application/connect+json", struct.pack(">BI", 0, len(body)) + body) as response:
            while True:
                flags, length = struct.unpack(">BI", response.read(5))
                message = json.loads(response.read(length))
                if not flags & END_OF_STREAM:
                    yield message
                elif "error" in message:
                    raise Refused(message["error"]["message"])
                else:
                    return

    def _post(self, method: str, content_type: str, body: bytes) -> Any:
        headers = {"content-type": content_type, "authorization": f"Bearer {self.token}", "reins-robot": self.robot}
        try:
            return urllib.request.urlopen(
                urllib.request.Request(f"{self.url}/reins.v1.{method}", body, headers), timeout=30
            )
        except urllib.error.HTTPError as error:
            raise Refused(json.load(error)["message"]) from None


def pose(hub: Hub) -> Any:
    frame = next(hub.stream("RouterService/Subscribe", channel="odom"))["frame"]
    return json.loads(base64.b64decode(frame["payload"]))


def main(url: str = "http://127.0.0.1:7780", robot: str = "") -> None:
    hub = Hub(url, os.environ.get("REINS_KEY", ""), robot)
    if not hub.token:
        result = hub.call("AuthService/Authenticate", pin=os.environ.get("REINS_PIN", ""), robot=robot, name="drive.py")
        if not result.get("authenticated"):
            raise Refused(f"wrong PIN: {result.get('attemptsRemaining', 0)} tries left")
        hub.token = result["token"]

    picture = hub.call("EncoderService/GetFrame", maxWidth=640)
    with open("look.jpg", "wb") as file:
        file.write(base64.b64decode(picture["jpeg"]))
    print(f"look.jpg: {picture['width']} x {picture['height']}")

    print("before:", json.dumps(pose(hub)))
    moved = hub.call("TeleopService/Move", twist={"vx": 0.3}, duration="0.5s")
    print("moved:", moved["cause"]["message"])
    print("after:", json.dumps(pose(hub)))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (Refused, urllib.error.URLError) as error:
        sys.exit(str(error))
