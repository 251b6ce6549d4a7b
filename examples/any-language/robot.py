"""A robot in Python: it sends a camera and its pose, and is driven. Needs `pip install ./python`.

Usage: robot.py [SOCKET]. Replace set_motors and take_picture with your own.
"""

import itertools
import math
import sys
import time

import numpy as np
import reins
from numpy.typing import NDArray

WIDTH, HEIGHT = 320, 240
COLOURS = np.array([[0x20, 0x30, 0x50], [0xF0, 0x90, 0x20]], np.uint8)
STOPPED = (0.0, 0.0)
STEP_SECONDS = 0.01

pose = {"x": 0.0, "y": 0.0, "yaw": 0.0}


def set_motors(speeds: tuple[float, float]) -> None:
    print("motors", *speeds, flush=True)


def take_picture() -> NDArray[np.uint8]:
    """Stripes that slide as the cart turns and drives."""
    shift = int(200 * (pose["x"] - pose["yaw"]))
    return np.tile(COLOURS[(np.arange(WIDTH) + shift) // 40 % 2], (HEIGHT, 1, 1))


with reins.attach("cart", socket=sys.argv[1] if len(sys.argv) > 1 else None) as bridge:
    motors = bridge.motors()
    applied = STOPPED
    try:
        for step in itertools.count():
            # It is zero once a twist's time is over, so a frozen bridge cannot hold the throttle open.
            output = motors.now()
            if (output.vx, output.wz) != applied:
                set_motors(applied := (output.vx, output.wz))
            pose["yaw"] += output.wz * STEP_SECONDS
            pose["x"] += output.vx * math.cos(pose["yaw"]) * STEP_SECONDS
            pose["y"] += output.vx * math.sin(pose["yaw"]) * STEP_SECONDS
            if step % 6 == 0:
                bridge.send("odom", pose)
                if bridge.watched("front"):
                    bridge.send_picture("front", take_picture())
            time.sleep(STEP_SECONDS)
    finally:
        set_motors(STOPPED)
