import asyncio
import math
import time

import numpy as np
import pytest
import reins
from rig import CAMERAS, GREYS, drawn_tick, eventually


def test_frames_are_rgb_arrays_with_the_state_of_their_moment(observations):
    seen = [observations.get() for _ in range(20)]
    assert [each.capture_ms for each in seen] == sorted({each.capture_ms for each in seen})
    for each in seen:
        assert [(image.shape, image.dtype) for image in each.frames.values()] == [((96, 128, 3), np.uint8)] * 2
        assert each.frames["wrist"][48, 100] == pytest.approx([255, 0, 0], abs=12)
        assert each.times_ms["state"] == each.values["state"]["ms"]
    # On a busy machine a partner may come too late, and its time then says so.
    paired = [each for each in seen if all(abs(ms - each.capture_ms) < 1 for ms in each.times_ms.values())]
    assert paired
    for each in paired:
        assert {drawn_tick(image) for image in each.frames.values()} == {each.values["state"]["tick"] % GREYS}


def test_a_slow_program_gets_the_newest_observation(observations):
    first = observations.get()
    time.sleep(1.5)
    assert observations.get().capture_ms > first.capture_ms + 750


def test_a_policy_that_blocks_its_event_loop_gets_the_newest_too(hub, cart):
    async def main():
        async with await reins.aio.connect(hub.url, key=hub.keys["viewer"]) as robot:
            observations = await robot.observe(["front"], size=(64, 32))
            first = await observations.get()
            time.sleep(1.5)  # noqa: ASYNC251
            async for seen in observations:
                return first, seen

    first, seen = asyncio.run(main())
    assert seen.capture_ms > first.capture_ms + 750
    assert seen.frames["front"].shape == (32, 64, 3)


def test_closing_observations_stops_the_robots_work(cart, observations):
    observations.get()
    assert cart.bridge.watched("front")
    observations.close()
    eventually(lambda: not any(map(cart.bridge.watched, [*CAMERAS, "state"])))


def test_a_source_that_gives_nothing_is_named(robot):
    with pytest.raises(reins.NoObservation, match='"unplugged"'):
        robot.observe(["unplugged"], timeout=0.2).get()
    with pytest.raises(reins.NoObservation, match='"stat" .* does not offer'):
        robot.observe([], ["stat"], timeout=0.2).get()
    with pytest.raises(ValueError, match="no cameras"):
        robot.observe(["rear"])


@pytest.fixture
def through_the_robot(hub, robot, request):
    """Sends a value to the robot's own encoder, and returns what a program gets."""

    def send(encoding, value, **options):
        name = request.node.name[-30:]
        with reins.attach(socket=hub.socket, channels={name: {"encoding": encoding}}) as bridge:
            observations = robot.observe([], [name])
            eventually(lambda: bridge.watched(name))
            bridge.send(name, value, **options)
            return observations.get().values[name]

    return send


def test_json_keeps_infinities_large_integers_and_keys_like_tags(through_the_robot):
    value = {"far": -math.inf, "id": 2**63 - 1, "$number": "mine", "list": [1.5, None]}
    assert through_the_robot("json.v1", {**value, "array": np.arange(2)}) == {**value, "array": [0, 1]}


def test_a_scan_has_an_array_of_ranges(through_the_robot):
    scan = {"angleMin": -1, "angleIncrement": 0.5, "rangeMin": 0, "rangeMax": 9, "ranges": [1.5, math.inf]}
    got = through_the_robot("scan.f32.v1", scan)
    assert {**got, "ranges": got["ranges"].tolist()} == scan


def test_a_costmap_has_rows_of_cells(through_the_robot):
    costmap = {"w": 3, "h": 2, "res": 0.1, "origin": [1, 2, 0], "cells": [0, 50, 100, -1, 0, 7]}
    assert through_the_robot("costmap.zlib.v1", costmap)["cells"].tolist() == [[0, 50, 100], [255, 0, 7]]


def test_voxels_are_their_centres(through_the_robot):
    points = np.array([[-1.025, 0.125, 0.275], [2.025, -3.075, 0.925]])
    centres = through_the_robot("voxels.zlib.v1", {"points": points.ravel()})["centres"]
    assert centres == pytest.approx(points, abs=1e-5)


def test_a_large_frame_of_an_unknown_encoding_comes_whole(through_the_robot):
    payload = np.random.default_rng(1).bytes(600_000)
    assert through_the_robot("mine.v1", payload, meta={"n": 1}) == payload


def test_a_damaged_frame_fails_to_decode(through_the_robot):
    with pytest.raises(reins.DecodeFailed, match="does not decode"):
        through_the_robot("costmap.zlib.v1", b"not zlib", meta={"w": 1, "h": 1})
