"""Usage: with_portal.py robot|policy URL TOKEN H264|MJPEG."""

import asyncio
import sys

import scene
from livekit import portal

role, url, token, codec = sys.argv[1:]
FIELDS = [(name, portal.DType.F64) for name in ["tick", *scene.JOINTS]]


def configured(config):
    for camera in scene.CAMERAS:
        config.add_video(camera, portal.VideoCodec[codec], quality=75, max_bitrate_kbps=2500)
    config.add_state_typed(FIELDS)
    config.add_action_typed(FIELDS)
    config.set_fps(scene.HZ)
    # Its pictures take nearly as long as the default of 5 ticks keeps a state.
    config.set_slack(scene.HZ)
    config.set_state_reliable(False)
    config.set_action_reliable(False)
    return config


async def connect(link):
    """On a busy machine Portal's first request sometimes times out."""
    for tries_left in reversed(range(4)):
        try:
            return await link.connect(url, token)
        except portal.PortalError.Room:
            if not tries_left:
                raise


async def robot():
    link = portal.Robot(configured(portal.RobotConfig("bench")))
    link.on_action(lambda action: scene.report_action(action.values["tick"]))
    await connect(link)

    def send():
        for capture, pictures, state in scene.ticks():
            link.send_state(state, timestamp_us=int(1e6 * capture))
            for camera, image in pictures.items():
                link.send_video_frame(camera, image, timestamp_us=int(1e6 * capture))

    await asyncio.to_thread(send)


async def policy():
    link = portal.Operator(configured(portal.OperatorConfig("bench")))

    def act(seen):
        frames = {
            camera: portal.frame_bytes_to_numpy_rgb(frame.data, frame.width, frame.height)
            for camera, frame in seen.frames.items()
        }
        link.send_action({"tick": float(scene.action_for(frames)), **dict.fromkeys(scene.JOINTS, 0.0)})
        scene.report_observation(frames, seen.state)

    link.on_observation(act)
    await connect(link)
    while not link.robot_identity():
        await asyncio.sleep(0.1)
    await link.set_active_operator(link.local_identity())
    await asyncio.Event().wait()


asyncio.run({"robot": robot, "policy": policy}[role]())
