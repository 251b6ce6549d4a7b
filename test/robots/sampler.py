"""Prints, in hex, a rover.sampler_t as LCM's generated code encodes it. The argument holds that code."""

import json
import sys

sys.path.insert(0, sys.argv[1])
from other import empty_t
from rover import node_t, sampler_t


def node(*children):
    made = node_t()
    made.count, made.children, made.nothing = len(children), list(children), empty_t()
    return made


message = sampler_t()
message.utime, message.small, message.flags = 9007199254740993, -128, 255
message.on, message.lamps = True, [False, True]
message.name, message.tags = "Grüße 🤖", ["", "b"]
message.ranges = [float("nan"), float("inf"), float("-inf")]
message.width, message.grid = 3, [[1, 2, 3], [4, 5, 6.5]]
message.bytes, message.blob = 2, b"\x00\xff"
message.ticks = [-1, 9007199254740991]
message.tree = node(node(), node(node()))
print(json.dumps(message.encode().hex()))
