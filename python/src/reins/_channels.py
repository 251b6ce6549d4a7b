"""Receives channels on one Watch call, whose credit keeps old frames from queueing in the network."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import grpc

from ._calls import TwoWayCall, error_for, monotonic_ms
from ._encodings import Decode, decoder_for
from ._hub import Hub
from ._json import from_json
from ._pairing import History, Sample
from .errors import DecodeFailed, LinkLost
from .v1.channel_pb2 import Channel, Chunk, FrameHead, WatchRequest
from .v1.router_pb2_grpc import RouterServiceStub

# As in protocol/channels/.
CREDIT_EVERY_BATCHES = 16
CREDIT_EVERY_BYTES = 4096
MAX_PAYLOAD_BYTES = 8 << 20


class Lane:
    """Joins one channel's chunks into frames."""

    def __init__(self, name: str, on_sample: Callable[[], None]) -> None:
        self.name = name
        self.history: History[Any] = History()
        self._on_sample = on_sample
        self._head: FrameHead | None = None
        self._payload = bytearray()
        self.declare(Channel())

    def declare(self, channel: Channel) -> None:
        self._decoder = functools.cache(lambda: decoder_for(channel.encoding, channel.schema))
        self.history.problem = channel.withheld if channel.name else "the robot does not offer it"

    def take(self, chunk: Chunk) -> None:
        if chunk.HasField("head"):
            self._head, self._payload = chunk.head, bytearray()
        if self._head is None:
            return
        self._payload += chunk.data
        if not len(self._payload) <= self._head.size <= MAX_PAYLOAD_BYTES:
            raise LinkLost("out_of_range", f'The hub sent a frame of "{self.name}" that is too large.')
        if len(self._payload) < self._head.size:
            return
        read = functools.partial(self._decode, self._decoder, bytes(self._payload), self._head.meta)
        self.history.add(Sample(self._head.capture_ms, monotonic_ms(), functools.cache(read)))
        self._head = None
        self._on_sample()

    def _decode(self, decoder: Callable[[], Decode], payload: bytes, meta: str) -> Any:
        try:
            return decoder()(payload, from_json(meta or "{}"))
        except Exception as error:
            raise DecodeFailed("decode_failed", f'A message of "{self.name}" does not decode: {error}') from error


async def receive_channels(hub: Hub, channel: grpc.aio.Channel, lanes: Sequence[Lane]) -> None:
    call = TwoWayCall(RouterServiceStub(channel).Watch, hub.metadata)
    by_number = dict(enumerate(lanes, start=1))
    for number, lane in by_number.items():
        call.send(WatchRequest(open=WatchRequest.Open(lane=number, channel=lane.name)))
    owed_batches = owed_bytes = 0
    try:
        async for response in call:
            match response.WhichOneof("message"):
                case "opened":
                    by_number[response.opened.lane].declare(response.opened.channel)
                case "problem":
                    by_number[response.problem.lane].history.problem = response.problem.reason
                case "closed":
                    raise error_for(response.closed.code, response.closed.reason)
                case "batch":
                    for chunk in response.batch.chunks:
                        by_number[chunk.lane].take(chunk)
                    owed_batches += 1
                    owed_bytes += response.ByteSize()
                    if owed_batches >= CREDIT_EVERY_BATCHES or owed_bytes >= CREDIT_EVERY_BYTES:
                        call.send(WatchRequest(credit=owed_batches))
                        owed_batches = owed_bytes = 0
    finally:
        call.cancel()
