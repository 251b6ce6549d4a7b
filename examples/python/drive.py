"""Looks, reads and drives through a hub. Needs `pip install ./python`.

REINS_KEY=... python3 drive.py http://127.0.0.1:7780      (or REINS_PIN=...)
"""

import json
import sys
import time

import reins


def main(url: str = "http://127.0.0.1:7780", robot_id: str = "") -> None:
    with reins.connect(url, robot=robot_id) as robot:
        observations = robot.observe(channels=["odom"])
        seen = observations.get()
        for camera, image in seen.frames.items():
            print(f"{camera}: {image.shape[1]} x {image.shape[0]}, mean RGB", *image.mean(axis=(0, 1)).round())
        print("before:", json.dumps(seen.values["odom"]))

        with robot.take_control() as control:
            until = time.monotonic() + 0.5
            while time.monotonic() < until:
                seen = observations.get()
                control.drive(seen, vx=0.3)  # A policy would choose this from `seen`.
        print("after:", json.dumps(observations.get().values["odom"]))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except reins.ReinsError as error:
        sys.exit(str(error))
