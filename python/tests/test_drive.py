import asyncio
import math
import time

import pytest
import reins
from rig import CAMERAS, Person, eventually


def drive_until(done, control, observations, **twist):
    def step():
        control.drive(observations.get(), **twist)
        return done()

    eventually(step)


def never():
    return False


@pytest.fixture
def control(robot, observations):
    observations.get()
    return robot.take_control()


@pytest.fixture
def moving(cart, control, observations):
    drive_until(lambda: cart.motors.now().vx == 0.5, control, observations, vx=2)
    return control


def test_giving_up_control_stops_the_robot(cart, robot, moving):
    moving.close()
    eventually(lambda: not robot.state().HasField("driver"))
    assert robot.state().last_stop.code == "released"
    eventually(lambda: cart.motors.now() == reins.Output())
    with pytest.raises(reins.ControlLost):
        moving.drive(None, vx=0.1)


def test_a_hung_policy_stops_the_robot_and_must_resume_on_purpose(cart, robot, observations, moving):
    eventually(lambda: moving.beacon().cause.code == "watchdog")
    eventually(lambda: cart.motors.now().vx == 0)
    for twist in ({"vx": 0.2}, {"vx": 0}, {"vx": 0.2}):
        with pytest.raises(reins.Stopped) as stopped:
            moving.drive(observations.get(), **twist)
        assert stopped.value.code == "watchdog"
    moving.resume()
    drive_until(lambda: cart.motors.now().vx == 0.2, moving, observations, vx=0.2)


def test_acting_on_one_frame_for_too_long_stops_the_robot(observations, moving):
    seen = observations.get()
    with pytest.raises(reins.Stopped) as stopped:
        eventually(lambda: moving.drive(seen, vx=0.2))
    assert stopped.value.code == "video"


def test_a_frozen_second_camera_stops_the_robot(cart, observations, moving):
    cart.frozen = {"wrist"}
    with pytest.raises(reins.Stopped) as stopped:
        drive_until(never, moving, observations, vx=0.2)
    assert stopped.value.code == "video"


def test_commands_with_no_frame_are_refused(cart, control):
    with pytest.raises(reins.Refused) as refused:
        eventually(lambda: control.drive(None, vx=0.2) or cart.motors.now().vx)
    assert refused.value.code == "video"


def test_an_emergency_stop_names_who_pressed_it_and_outlasts_resume(hub, cart, observations, moving):
    with reins.connect(hub.url, key=hub.keys["admin"]) as admin:
        admin.emergency_stop()
        try:
            with pytest.raises(reins.Stopped, match="latched by admin") as stopped:
                drive_until(never, moving, observations, vx=0.2)
            with pytest.raises(reins.Stopped) as still:
                moving.resume()
            eventually(lambda: cart.bridge.latched)
        finally:
            admin.reset_emergency_stop()
    assert stopped.value.code == still.value.code == "emergency_stop"
    eventually(lambda: not moving.beacon().HasField("cause"))
    with pytest.raises(reins.Stopped):
        moving.drive(observations.get(), vx=0.2)


def test_a_person_takes_over_and_the_program_drives_again_only_by_asking(hub, cart, robot, observations, moving):
    person = Person(hub)
    with pytest.raises(reins.TakenOver, match="admin took over"):
        drive_until(never, moving, observations, vx=0.2)
    with pytest.raises(reins.TakenOver):
        robot.take_control()
    with pytest.raises(TimeoutError):
        robot.wait_for_handback(0.1)
    until_ms = time.monotonic() * 1000 + 1200
    eventually(lambda: observations.get().capture_ms > until_ms)
    person.hand_back()
    robot.wait_for_handback()
    with pytest.raises(reins.TakenOver):
        moving.drive(observations.get(), vx=0.2)
    assert not robot.state().HasField("driver")
    drive_until(lambda: cart.motors.now().vx == 0.1, robot.take_control(), observations, vx=0.1)


def test_a_refused_lease_says_why(hub, control):
    codes = []
    for role in ("viewer", "admin"):
        with reins.connect(hub.url, key=hub.keys[role]) as other, pytest.raises(reins.Refused) as refused:
            other.take_control()
        codes.append(refused.value.code)
    assert codes == ["needs_role", "held"]


def test_a_command_that_is_not_finite_is_not_sent(control, observations):
    with pytest.raises(ValueError, match="finite"):
        control.drive(observations.get(), wz=math.nan)


def test_a_stream_goes_by_axis_name_within_its_limits_and_ends_with_its_commands(cart, control, observations):
    def reached():
        control.send(observations.get(), "arm", {"elbow": 5, "shoulder": 0.5})
        return cart.motors.now().streams == {"arm": (0.5, 1)}

    eventually(lambda: control.positions("arm") == {"shoulder": 0.25, "elbow": -0.5})
    eventually(reached)
    eventually(lambda: cart.motors.now().streams == {})


@pytest.mark.usefixtures("robot")
def test_asyncio_drives_and_holds_the_motors(hub, cart):
    async def policy():
        async with await reins.aio.connect(hub.url, key=hub.keys["driver"]) as robot:
            observations = await robot.observe(CAMERAS)
            await observations.get()
            async with await robot.take_control() as control:
                async for seen in observations:
                    await control.drive(seen, wz=0.25)

    async def main():
        driving = asyncio.create_task(policy())
        turned = False
        async for output in cart.motors:
            if output.wz == 0.25:
                turned = driving.cancel()
            elif turned:
                break
        await asyncio.wait([driving])
        return output

    # An earlier test's arm may still have its hold position.
    last = asyncio.run(asyncio.wait_for(main(), 20))
    assert (last.vx, last.vy, last.wz) == (0, 0, 0)


def test_a_move_runs_for_its_time(hub, cart):
    with reins.connect(hub.url, key=hub.keys["admin"]) as admin:
        eventually(lambda: not admin.state().HasField("driver"))
        started = time.monotonic()
        admin.move(0.2, vx=0.1)
        assert time.monotonic() - started >= 0.2
        assert admin.state().last_stop.code == "move_done"
