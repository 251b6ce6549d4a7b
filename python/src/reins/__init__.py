"""See and drive a robot through a Reins hub with `connect`, or be the robot with `attach`."""

from . import aio
from ._help import HelpRequest, HelpStatus
from ._observer import Observation
from .blocking import Control, Observations, Robot, connect
from .bridge import Bridge, attach
from .errors import (
    ControlLost,
    DecodeFailed,
    LinkLost,
    NoObservation,
    Refused,
    ReinsError,
    SignInFailed,
    Stopped,
    TakenOver,
)
from .motors import Motors, Output

__all__ = [
    "Bridge",
    "Control",
    "ControlLost",
    "DecodeFailed",
    "HelpRequest",
    "HelpStatus",
    "LinkLost",
    "Motors",
    "NoObservation",
    "Observation",
    "Observations",
    "Output",
    "Refused",
    "ReinsError",
    "Robot",
    "SignInFailed",
    "Stopped",
    "TakenOver",
    "aio",
    "attach",
    "connect",
]
