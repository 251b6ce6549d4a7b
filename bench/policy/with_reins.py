"""Usage: with_reins.py robot SOCKET, or with_reins.py policy URL."""

import contextlib
import sys
import threading

import reins
import scene


def robot(socket):
    with reins.attach(socket=socket) as bridge:

        def receive():
            for output in bridge.motors():
                if "action" in output.streams:
                    scene.report_action(output.streams["action"][0])

        threading.Thread(target=receive, daemon=True).start()
        for capture, pictures, state in scene.ticks():
            bridge.send("state", state, capture_ms=1000 * capture)
            for camera, image in pictures.items():
                bridge.send_picture(camera, image, capture_ms=1000 * capture)


def policy(url):
    with reins.connect(url) as robot:
        observations = robot.observe(scene.CAMERAS, ["state"], timeout=30)
        observations.get()
        control = robot.take_control()
        for seen in observations:
            try:
                control.send(seen, "action", [scene.action_for(seen.frames), *[0] * len(scene.JOINTS)])
            except (reins.Stopped, reins.Refused) as error:
                print(error, file=sys.stderr)
                with contextlib.suppress(reins.Stopped):
                    control.resume()
            scene.report_observation(seen.frames, seen.values["state"])


{"robot": robot, "policy": policy}[sys.argv[1]](sys.argv[2])
