import contextlib
import os
import threading
import time
from pathlib import Path

import grpc
import numpy as np
import pytest
import reins
from reins._help import MAX_OPEN_REQUESTS
from reins._shared_files import SharedFiles
from reins.v1.bridge_pb2 import Picture, SendManyRequest, SendRequest
from reins.v1.bridge_pb2_grpc import BridgeServiceStub
from rig import CAMERAS, Hub, eventually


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
        eventually(lambda: cart.motors.now() == reins.Output())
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
            assert not any((folder / file.name).exists() for file in used)
    assert list(tmp_path.iterdir()) == []


def test_no_picture_file_outlasts_its_use_or_a_killed_program(monkeypatch, tmp_path):
    monkeypatch.setattr("reins._shared_files.SHARED_MEMORY", tmp_path)
    files = SharedFiles()
    dropped, orphan, in_use = (files.write(memoryview(b"picture")) for _ in range(3))
    dropped.release(opened_by_bridge=False)
    assert not files.spares
    (tmp_path / "reins-of-another-kind").touch()
    for name in (orphan.name, "reins-of-another-kind"):
        os.utime(tmp_path / name, (0, 0))
    SharedFiles()
    assert {path.name for path in tmp_path.iterdir()} == {in_use.name, "reins-of-another-kind"}


def test_a_help_request_is_followed_until_it_is_withdrawn(hub):
    with reins.attach(socket=hub.socket) as bridge:
        request = bridge.ask_for_help("Stuck")
        eventually(lambda: request.status.state == "waiting")
        assert bridge.ask_for_help("Stuck") is request
        with pytest.raises(TimeoutError):
            request.wait(0.01)
        request.withdraw()
        assert request.wait(20) == reins.HelpStatus("withdrawn")
        with pytest.raises(reins.Refused, match="reason"):
            bridge.ask_for_help(" ").wait(20)


def test_help_requests_wait_for_a_bridge_that_is_away_within_a_limit(tmp_path):
    with reins.attach(socket=tmp_path / "absent.sock") as bridge:
        first, second, *_others = [bridge.ask_for_help(str(number)) for number in range(MAX_OPEN_REQUESTS)]
        with pytest.raises(reins.Refused, match="open already"):
            bridge.ask_for_help("One more")
        first.withdraw()
        assert (first.wait(20).state, second.status.state) == ("withdrawn", "unsent")
    with pytest.raises(reins.LinkLost):
        second.wait(20)


def test_readings_for_a_guard_that_is_off_are_refused(hub):
    with reins.attach(socket=hub.socket) as bridge:
        with pytest.raises(reins.Refused, match="guard is off"):
            eventually(lambda: bridge.send_cloud([[1, 0, 0.5]]))
        with pytest.raises(ValueError, match="shape"):
            bridge.send_cloud([[1, 0]])
        with pytest.raises(ValueError, match="monotonic"):
            bridge.send_cloud([[1, 0, 0.5]], capture_ms=time.time() * 1000)


def test_scans_clouds_and_odometry_reach_the_guard(tmp_path):
    hub = Hub(tmp_path, "guarded.yaml", roles=())
    try:
        with reins.attach(socket=hub.socket) as bridge, reins.connect(hub.url, pin=hub.pin) as robot:
            bridge.motors()
            eventually(lambda: not robot.state().warning)
            control = robot.take_control(blind=True)

            def blocker_after(send):
                send()
                control.drive(None, vx=0.5)
                limit = control.beacon().limit
                return round(limit.obstacle.x, 2) if limit.assist == "obstacle" else None

            ranges = np.where(np.arange(72) == 0, 0.32, 10)
            scan = {"angle_min": 0, "angle_increment": np.pi / 36, "range_max": 12}
            eventually(lambda: blocker_after(lambda: bridge.send_scan(ranges, **scan)) == 0.32)
            mount = (0.1, 0, 0, 0, 0, 0, 1)
            eventually(lambda: blocker_after(lambda: bridge.send_cloud([[0.19, 0, 0.5]], mount=mount)) == 0.29)
            control.drive(None)
            eventually(lambda: bridge.send_odometry(vy=0.5) or control.beacon().velocity.vy > 0.3)
    finally:
        hub.close()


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
