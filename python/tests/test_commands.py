import numpy as np
import pytest
import reins
from reins._commands import Commands
from reins._streams import stream_value
from reins.v1.drive_pb2 import Beacon, Cause, DriveOffer, StreamValue, Twist
from reins.v1.stream_pb2 import STREAM_KIND_POSITION, STREAM_KIND_VELOCITY, StreamAxis, StreamOffer

AXES = [StreamAxis(name="shoulder"), StreamAxis(name="elbow")]
OFFER = DriveOffer(
    watchdog_ms=300,
    max_age_ms=500,
    rear_camera="rear",
    streams=["joints", "jog"],
    stream_offers=[
        StreamOffer(name="joints", kind=STREAM_KIND_POSITION, axes=AXES),
        StreamOffer(name="jog", kind=STREAM_KIND_VELOCITY, axes=AXES),
    ],
)


@pytest.fixture
def commands():
    driving = Commands(OFFER, Beacon(epoch=1, needs_neutral=True), 0)
    neutral = driving.neutral()
    driving.hear(Beacon(epoch=1, clock_ms=50, last_sequence=neutral.sequence), 50)
    driving.resume(neutral)
    return driving


def test_a_command_reports_the_oldest_frame(commands):
    seen = reins.Observation(40, {"front": None, "wrist": None}, {"odom": 1}, {"front": 40, "wrist": 30, "odom": 5})
    command = commands.motion(Twist(vx=1), seen)
    assert (command.camera, command.frame_capture_ms, command.echo_ms) == ("wrist", 30, 50)


@pytest.mark.parametrize(("vx", "camera"), [(1, "front"), (-1, "rear")])
@pytest.mark.parametrize("rear_ms", [30, 50])
def test_a_command_names_the_camera_that_faces_its_way(commands, vx, camera, rear_ms):
    seen = reins.Observation(40, {"front": None, "rear": None}, {}, {"front": 40, "rear": rear_ms})
    command = commands.motion(Twist(vx=vx), seen)
    assert (command.camera, command.frame_capture_ms) == (camera, min(40, rear_ms))


def test_missing_beacons_stop_the_commands_also_after_their_return(commands):
    assert [commands.check_silence(ms) for ms in (349, 350, 351)] == [False, True, False]
    commands.hear(Beacon(epoch=1, clock_ms=400), 400)
    with pytest.raises(reins.Stopped) as stopped:
        commands.motion(Twist(vx=1), None)
    assert stopped.value.code == "no_beacon"


def test_a_stop_during_resume_is_not_swallowed(commands):
    neutral = commands.neutral()
    commands.hear(Beacon(epoch=2, last_sequence=neutral.sequence, cause=Cause(code="stop")), 100)
    with pytest.raises(reins.Stopped) as stopped:
        commands.resume(neutral)
    assert stopped.value.code == "stop"


def test_a_refusal_is_raised_once_and_the_next_command_goes(commands):
    commands.motion(Twist(vx=1), None)
    commands.hear(Beacon(epoch=1, clock_ms=600, cause=Cause(code="stale")), 600)
    with pytest.raises(reins.Refused):
        commands.motion(Twist(vx=1), None)
    assert commands.motion(Twist(vx=1), None).sequence == 3


@pytest.mark.parametrize("rest", [Twist(), StreamValue(name="jog")])
def test_a_refusal_does_not_take_the_place_of_a_zero(commands, rest):
    commands.motion(Twist(vx=1), None)
    commands.hear(Beacon(epoch=1, clock_ms=600, cause=Cause(code="stale")), 600)
    assert commands.motion(rest, None).echo_ms == 600
    with pytest.raises(reins.Refused):
        commands.motion(Twist(vx=1), None)


def test_axes_go_by_name_or_in_order():
    assert stream_value(OFFER, "joints", {"elbow": 2, "shoulder": 1}).values == [1, 2]
    assert stream_value(OFFER, "joints", np.array([1, 2], np.float32)).values == [1, 2]
    assert stream_value(OFFER, "jog", {"elbow": 2}).values == [0, 2]


@pytest.mark.parametrize(
    ("stream", "values", "message"),
    [
        ("joints", {"elbow": 2}, "also needs"),
        ("jog", {"wrist": 2}, "no axes"),
        ("jog", [1], "one value for each"),
        ("head", [1], "no stream"),
    ],
)
def test_values_that_do_not_fit_a_stream_are_explained(stream, values, message):
    with pytest.raises(ValueError, match=message):
        stream_value(OFFER, stream, values)
