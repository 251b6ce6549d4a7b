import threading
import time

import numpy as np
import pytest
import reins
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
