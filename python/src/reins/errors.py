"""What the package raises. Tell errors apart by their class and their `code`, never by their text."""


class ReinsError(Exception):
    """`code` is a stable name, such as "watchdog". The text is the robot's or the hub's own explanation."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Refused(ReinsError):
    """The hub or the robot refused a call, the lease or recent commands."""


class SignInFailed(Refused):
    """The PIN or the key is missing or wrong, or its session has ended."""


class LinkLost(ReinsError):
    """The hub or the robot cannot be reached. Control and observations that were open have ended."""


class Stopped(ReinsError):
    """The robot has stopped. The program keeps the lease, and every command raises this until `resume`."""


class ControlLost(ReinsError):
    """The lease has ended, and is never taken again by itself."""


class TakenOver(ControlLost):
    """A person has the robot. No program may drive until they hand back."""


class NoObservation(ReinsError):
    """A camera or a channel gave nothing new in time."""


class DecodeFailed(ReinsError):
    """A channel's message does not fit its encoding."""
