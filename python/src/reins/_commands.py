"""The driver's side of one lease: beacons go in, and commands come out. It does no I/O, and repeats nothing."""

from collections import Counter

from ._observer import Observation
from .errors import Refused, Stopped
from .v1.drive_pb2 import Beacon, Cause, Command, DriveOffer, StreamValue, Twist

NO_BEACON = Cause(code="no_beacon", message="Nothing comes from the robot. If the link is down, it stops by itself.")
NEEDS_NEUTRAL = Cause(code="needs_neutral", message="The robot has stopped. Call resume() to drive again.")


class Commands:
    def __init__(self, offer: DriveOffer, beacon: Beacon, now_ms: float) -> None:
        self.beacon = beacon
        self.beacon_ms = now_ms
        # Why nothing may move until the program resumes.
        self.stop: Cause | None = NEEDS_NEUTRAL
        self._offer = offer
        self._sequences: Counter[str | None] = Counter()
        # The robot's clock at the first command since the program last heard of a refusal.
        self._sending_since_ms: float | None = None

    def hear(self, beacon: Beacon, now_ms: float) -> None:
        if beacon.epoch != self.beacon.epoch or beacon.needs_neutral:
            self.stop = beacon.cause if beacon.HasField("cause") else self.stop or NEEDS_NEUTRAL
        self.beacon, self.beacon_ms = beacon, now_ms

    def check_silence(self, now_ms: float) -> bool:
        """True when beacons have just gone missing. On a link that is cut one way, a neutral still stops the robot."""
        if self.stop is not None or now_ms - self.beacon_ms < self._offer.watchdog_ms:
            return False
        self.stop = NO_BEACON
        return True

    def motion(self, action: Twist | StreamValue, seen: Observation | None) -> Command:
        if self.stop is not None:
            raise Stopped(self.stop.code, self.stop.message)
        is_rest = not action.values if isinstance(action, StreamValue) else not (action.vx or action.vy or action.wz)
        if self._sending_since_ms is None:
            self._sending_since_ms = self.beacon.clock_ms
        # An earlier beacon may still tell of a command from before these.
        is_recent = self.beacon.clock_ms > self._sending_since_ms + self._offer.max_age_ms
        # The report of a refusal takes the place of a command, and must not take that of a zero.
        if self.beacon.HasField("cause") and is_recent and not is_rest:
            self._sending_since_ms = None
            raise Refused(self.beacon.cause.code, self.beacon.cause.message)
        command = self._command(action)
        if seen and seen.frames:
            # The oldest frame counts, so that one frozen camera stops the robot too.
            cameras = sorted(seen.frames, key=seen.times_ms.__getitem__)
            command.frame_capture_ms = seen.times_ms[cameras[0]]
            # A robot with a rear camera reverses only for a driver who sees that one.
            reverses = command.twist.vx < 0
            facing = [camera for camera in cameras if (camera == self._offer.rear_camera) == reverses]
            command.camera = (facing or cameras)[0]
        return command

    def neutral(self) -> Command:
        return self._command(Twist())

    def resume(self, neutral: Command) -> None:
        """Ends the stop if the newest beacon shows that the robot took this neutral, and has not stopped since."""
        beacon = self.beacon
        if beacon.last_sequence < neutral.sequence:
            self.stop = NO_BEACON
        elif beacon.needs_neutral or beacon.epoch != neutral.epoch:
            self.stop = self.stop or NEEDS_NEUTRAL
        else:
            self.stop = self._sending_since_ms = None
            return
        raise Stopped(self.stop.code, self.stop.message)

    def _command(self, action: Twist | StreamValue) -> Command:
        stream = action.name if isinstance(action, StreamValue) else None
        self._sequences[stream] += 1
        return Command(
            generation=self.beacon.generation,
            sequence=self._sequences[stream],
            epoch=self.beacon.epoch,
            echo_ms=self.beacon.clock_ms,
            twist=action if isinstance(action, Twist) else None,
            stream=action if isinstance(action, StreamValue) else None,
        )
