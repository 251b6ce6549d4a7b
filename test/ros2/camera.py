"""camera.py HZ: publishes raw 720p pictures on /image as a camera's driver does, best effort and with no other setting.

A picture starts with the time of sending, in milliseconds of the monotonic clock, and its number, as two doubles.
Its last row is filled with the lowest byte of that number.
With --on-demand it publishes one for each line of its input, at no more than HZ, and then prints its number.
"""

import struct
import sys
import time

import rclpy
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Image

WIDTH, HEIGHT = 1280, 720
STEP = 3 * WIDTH

rclpy.init()
node = rclpy.create_node("camera")
publisher = node.create_publisher(Image, "/image", qos_profile_sensor_data)
pixels = b"pixels" + b"\x80" * (STEP * HEIGHT - 6)
message = bytearray(serialize_message(Image(width=WIDTH, height=HEIGHT, step=STEP, encoding="rgb8", data=pixels)))
start = message.index(b"pixels")
end = start + len(pixels)
period_s = 1 / float(sys.argv[1])
on_demand = "--on-demand" in sys.argv
for number, _ in enumerate(sys.stdin if on_demand else range(sys.maxsize)):
    time.sleep(period_s - time.monotonic() % period_s)
    message[end - STEP : end] = bytes([number % 256]) * STEP
    struct.pack_into("<dd", message, start, 1000 * time.monotonic(), number)
    publisher.publish(bytes(message))
    if on_demand:
        print(number, flush=True)
