"""Converts between a stream's axes by name and its values in order."""

from collections.abc import Iterable, Mapping
from typing import SupportsFloat

from .v1.drive_pb2 import DriveOffer, StreamValue
from .v1.stream_pb2 import STREAM_KIND_TWIST, STREAM_KIND_VELOCITY

StreamValues = Mapping[str, SupportsFloat] | Iterable[SupportsFloat]


def stream_value(drive: DriveOffer, name: str, values: StreamValues) -> StreamValue:
    if name not in drive.streams:
        raise ValueError(f"the robot has no stream {name!r}, only {list(drive.streams)}")
    offer = next((offer for offer in drive.stream_offers if offer.name == name), None)
    axes = [axis.name for axis in offer.axes] if offer else []
    if not isinstance(values, Mapping):
        numbers = [float(value) for value in values]
        if axes and len(numbers) not in (0, len(axes)):
            raise ValueError(f"the stream {name!r} takes one value for each of {axes}, and not {len(numbers)}")
        return StreamValue(name=name, values=numbers)
    if unknown := [axis for axis in values if axis not in axes]:
        raise ValueError(f"the stream {name!r} has no axes {unknown}, only {axes}")
    # Zero is rest for a velocity. For a position it is a place to go to.
    is_velocity = offer is not None and offer.kind in (STREAM_KIND_TWIST, STREAM_KIND_VELOCITY)
    if not is_velocity and (missing := [axis for axis in axes if axis not in values]):
        raise ValueError(f"the stream {name!r} takes positions, so it also needs {missing}")
    return StreamValue(name=name, values=[float(values.get(axis, 0.0)) for axis in axes])
