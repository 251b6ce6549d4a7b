import contextlib
import threading
import time
from pathlib import Path

import grpc
import numpy as np
import pytest
import reins
from reins.v1.bridge_pb2 import Picture, SendManyRequest, SendRequest
from reins.v1.bridge_pb2_grpc import BridgeServiceStub
from rig import CAMERAS, eventually


def test_a_published_value_gets_the_handlers_answer_or_its_error(hub, robot):
    def publish(value):
        try:
            return robot.publish("dock", value)
        except reins.Refused as error:
            return error

    with reins.attach(socket=hub.socket) as bridge:
        bridge.on_input("dock", lambda value: {"half": 1 / value})
        eventually(lambda: publish(2) == {"half": 0.5} or time.sleep(0.2))
        refusal = publish(0)
    assert refusal.code == "publish_failed"
    assert "division by zero" in str(refusal)


def test_a_stop_cancels_the_robots_goals(hub, robot):
    cancelled = threading.Event()
    with reins.attach(socket=hub.socket) as bridge:
        bridge.on_cancel(cancelled.set)
        eventually(lambda: robot.stop() or cancelled.wait(0.2))


def test_what_the_bridge_refuses_is_raised(hub):
    with reins.attach(socket=hub.socket) as bridge:
        with pytest.raises(reins.Refused, match="rear"):
            eventually(lambda: bridge.send_picture("rear", np.zeros((8, 8), np.uint8)))
        with pytest.raises(reins.Refused, match="CLOCK_MONOTONIC"):
            eventually(lambda: bridge.send("state", 1, capture_ms=time.time() * 1000))
        with pytest.raises(ValueError, match="float64"):
            bridge.send_picture("front", np.zeros((8, 8, 3)))


def test_a_restart_loses_the_programs_link_and_the_robot_attaches_again(hub, cart, robot, observations):
    control = robot.take_control(blind=True)
    eventually(lambda: control.drive(None, vx=0.2) or cart.motors.now().vx)
    hub.close()
    try:
        assert cart.motors.now() == reins.Output()
        with pytest.raises(reins.LinkLost):
            eventually(lambda: not observations.get())
        with pytest.raises((reins.LinkLost, reins.ControlLost)):
            control.resume()
    finally:
        hub.start(hub.port)
    with reins.connect(hub.url, key=hub.keys["viewer"]) as again:
        assert list(again.observe(CAMERAS).get().frames) == CAMERAS


@pytest.mark.parametrize("memory", ["shared", "of another container", "absent"])
def test_pictures_arrive_with_or_without_shared_memory(hub, robot, monkeypatch, tmp_path, memory):
    folder = {"shared": Path("/dev/shm"), "of another container": tmp_path, "absent": tmp_path / "none"}[memory]
    monkeypatch.setattr("reins._shared_files.SHARED_MEMORY", folder)
    # A slice, whose rows are not side by side.
    blue = np.full((64, 200, 3), (255, 0, 0), np.uint8)[:, :96]
    camera = memory.split()[0]
    with reins.attach(socket=hub.socket, cameras=[camera]) as bridge:
        eventually(lambda: camera in [each.name for each in robot.manifest().media.cameras])
        observations = robot.observe([camera], timeout=0.05)
        seen = []

        def look():
            bridge.send_picture(camera, blue, format="bgr8")
            with contextlib.suppress(reins.NoObservation):
                seen.append(observations.get())
            return len(seen) > 3

        eventually(look)
        assert seen[-1].frames[camera][32, 48] == pytest.approx([0, 0, 255], abs=12)
        if memory == "shared":
            used = eventually(lambda: list(bridge._sender.files.spares))
            assert not all((folder / file.name).exists() for file in used)
    assert list(tmp_path.iterdir()) == []


def test_the_bridge_takes_a_shared_file_only_by_a_plain_name_and_goes_on_after_a_refusal(hub):
    picture = SendRequest(name="unplugged", picture=Picture(format="gray8", width=2, height=2))
    requests = [SendManyRequest(send=picture, shared_file=name) for name in ("reins-a/b", "picture", "reins-absent")]
    with grpc.insecure_channel(f"unix:{hub.socket}") as channel:
        answers = list(BridgeServiceStub(channel).SendMany(iter([*requests, SendManyRequest()])))
    invalid = grpc.StatusCode.INVALID_ARGUMENT.value[0]
    assert [(each.error_code, each.not_shared) for each in answers] == [
        (invalid, False),
        (invalid, False),
        (0, True),
        (invalid, False),
    ]
