"""Receives one camera through the router, and reports each frame so that the robot's rate follows this link."""

import asyncio
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import av
import grpc
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from ._calls import TwoWayCall, monotonic_ms
from ._hub import Hub
from ._pairing import History, Sample
from .v1.camera_pb2 import (
    Arrival,
    Camera,
    RenditionId,
    VideoFrame,
    ViewerReport,
    WatchVideoRequest,
    WatchVideoResponse,
)
from .v1.router_pb2_grpc import RouterServiceStub

Image = NDArray[np.uint8]

# As in protocol/video/.
TICKS_PER_MS = 90
REPORTED_ARRIVALS = 3
REPORT_MS = 60
STATUS_MS = 500


class CameraReceiver:
    def __init__(self, camera: Camera, size: tuple[int, int] | None, on_sample: Callable[[], None]) -> None:
        self.history: History[Image] = History()
        self._camera = camera
        self._fixed_size = size
        self._largest_size = (0, 0)
        self._on_sample = on_sample
        self._reformatter = VideoReformatter()

    async def run(self, hub: Hub, channel: grpc.aio.Channel) -> None:
        """The robot may move a viewer between its main and its small rendition, and each is a call of its own."""
        jpeg = bool(self._camera.h264_problem or self._camera.farm)
        small = False
        while True:
            call = TwoWayCall(RouterServiceStub(channel).WatchVideo, hub.metadata)
            rendition = RenditionId(camera=self._camera.name, small=small, jpeg=jpeg)
            reporter = Reporter(call, rendition, hub.viewer_id)
            repeating = asyncio.create_task(reporter.repeat())
            try:
                await self._receive(call, reporter)
            finally:
                repeating.cancel()
                call.cancel()
            small = not small

    async def _receive(self, call: "VideoCall", reporter: "Reporter") -> None:
        decoder = Decoder(reporter.rendition.jpeg)
        async for response in call:
            if response.HasField("status") and response.status.use_small != reporter.rendition.small:
                return
            if not response.HasField("frame"):
                continue
            arrival_ms = monotonic_ms()
            for picture in decoder.decode(response.frame):
                self._add(picture, arrival_ms)
            reporter.wants_keyframe = decoder.needs_keyframe
            reporter.arrived(response.frame, arrival_ms)

    def _add(self, picture: av.VideoFrame, arrival_ms: float) -> None:
        self._largest_size = max(self._largest_size, (picture.width, picture.height))
        self.history.add(Sample((picture.pts or 0) // TICKS_PER_MS, arrival_ms, lambda: self._to_array(picture)))
        self._on_sample()

    def _to_array(self, picture: av.VideoFrame) -> Image:
        """A narrow link makes the picture smaller, and a policy needs one shape."""
        width, height = self._fixed_size or self._largest_size
        rgb = self._reformatter.reformat(picture, width, height, "rgb24")
        return np.ascontiguousarray(rgb.to_ndarray(), np.uint8)


VideoCall = TwoWayCall[WatchVideoRequest, WatchVideoResponse]


class Decoder:
    def __init__(self, jpeg: bool) -> None:
        self.needs_keyframe = True
        self._codec = cast(av.VideoCodecContext, av.CodecContext.create("mjpeg" if jpeg else "h264", "r"))
        # Frame threads would hold pictures back.
        self._codec.thread_type = "SLICE"

    def decode(self, frame: VideoFrame) -> list[av.VideoFrame]:
        if self.needs_keyframe and not frame.key:
            return []
        packet = av.Packet(frame.data)
        packet.pts = int(frame.timestamp)
        try:
            pictures = self._codec.decode(packet)
        except av.FFmpegError:
            self.needs_keyframe = True
            return []
        self.needs_keyframe = False
        return pictures


@dataclass
class Reporter:
    call: VideoCall
    rendition: RenditionId
    viewer_id: str
    wants_keyframe: bool = False

    def __post_init__(self) -> None:
        self._arrivals: deque[Arrival] = deque(maxlen=REPORTED_ARRIVALS)
        self._sent_ms = self._asked_ms = -math.inf

    def arrived(self, frame: VideoFrame, arrival_ms: float) -> None:
        self._arrivals.append(Arrival(timestamp=int(frame.timestamp) % 2**32, arrival_ms=arrival_ms))
        self._send()

    async def repeat(self) -> None:
        """A report with no new frame is how the robot learns of a stall."""
        while True:
            if monotonic_ms() - self._sent_ms >= REPORT_MS:
                self._send()
            await asyncio.sleep((self._sent_ms + REPORT_MS - monotonic_ms()) / 1000)

    def _send(self) -> None:
        self._sent_ms = monotonic_ms()
        wants_status = self._sent_ms - self._asked_ms >= STATUS_MS
        if wants_status:
            self._asked_ms = self._sent_ms
        report = ViewerReport(
            rendition=self.rendition,
            arrivals=self._arrivals,
            main_view=True,
            wants_keyframe=self.wants_keyframe,
            wants_status=wants_status,
        )
        self.call.send(WatchVideoRequest(report=report, viewer_id=self.viewer_id))
