"""What the contenders share: the cameras, whose pictures carry their tick's number, and the lines that are measured."""

import itertools
import json
import os
import time

import numpy as np

WIDTH, HEIGHT, HZ = 640, 480, 30
CAMERAS = ["front", "wrist"]
JOINTS = [f"joint{index}" for index in range(6)]
BITS, BAND_ROWS = 16, 16
FOOTAGE = np.fromfile(os.environ["FOOTAGE"], np.uint8).reshape(-1, HEIGHT, WIDTH, 3)

captures = {}


def picture(tick, camera):
    """The footage plays forwards and backwards, and the second camera is at another place in it."""
    last = len(FOOTAGE) - 1
    image = FOOTAGE[abs((tick + CAMERAS.index(camera) * last // 2) % (2 * last) - last)].copy()
    image[:BAND_ROWS] = np.repeat(255 * (tick >> np.arange(BITS) & 1), WIDTH // BITS)[:, None]
    return image


def tick_in(image):
    height, width = image.shape[:2]
    cells = image[height * BAND_ROWS // HEIGHT // 2, width // BITS // 2 :: width // BITS, 1][:BITS]
    return int((cells > 127) @ (1 << np.arange(BITS)))


def ticks():
    """Yields each tick's capture time, pictures and state, which are made before that time."""
    due = time.monotonic()
    for tick in itertools.count():
        pictures = {camera: picture(tick, camera) for camera in CAMERAS}
        state = {"tick": float(tick), **dict.fromkeys(JOINTS, 0.5)}
        due = max(due + 1 / HZ, time.monotonic())
        time.sleep(max(0, due - time.monotonic()))
        captures[tick] = time.monotonic()
        yield captures[tick], pictures, state
        # Making the next pictures must not compete with this tick's work.
        time.sleep(max(0, due + 0.8 / HZ - time.monotonic()))


def action_for(frames):
    """The policy: it only names the older of its frames."""
    return min(map(tick_in, frames.values()))


def report_action(tick):
    print(json.dumps({"delayMs": 1000 * (time.monotonic() - captures[int(tick)])}), flush=True)


def report_observation(frames, state):
    seen = {camera: tick_in(image) for camera, image in frames.items()}
    line = {"ticksApart": max(abs(tick - state["tick"]) for tick in seen.values())}
    if state["tick"] % HZ == 0:
        image = frames["front"]
        rows, columns = np.ix_(range(BAND_ROWS, HEIGHT, 8), range(0, WIDTH, 8))
        shown = image[rows * len(image) // HEIGHT, columns * image.shape[1] // WIDTH].astype(float)
        error = np.mean((shown - picture(seen["front"], "front")[rows, columns]) ** 2)
        line["psnr"] = 10 * np.log10(255**2 / error)
    print(json.dumps(line), flush=True)
