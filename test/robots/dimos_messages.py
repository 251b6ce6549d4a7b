"""Writes .lcm definitions for dimos-lcm's classes into a folder, and prints how it decodes some messages.

Usage: dimos_messages.py FOLDER MESSAGE.bin...  A message's file is named PACKAGE_msgs_TYPE[_case].bin.
"""

import importlib
import json
import math
import re
import sys
from pathlib import Path

import dimos_lcm  # noqa: F401  It puts lcm_msgs on the path.

PRIMITIVES = {"byte", "int8_t", "int16_t", "int32_t", "int64_t", "float", "double", "boolean", "string"}
folder = Path(sys.argv[1])


def class_of(name):
    package, struct = name.split(".")
    return getattr(importlib.import_module(f"lcm_msgs.{package}"), struct)


def members(cls):
    return zip(cls.__slots__, cls.__typenames__, cls.__dimensions__)


def define(name):
    package, struct = name.split(".")
    lines = []
    for member, held, dimensions in members(class_of(name)):
        lines.append(f"  {held} {member}{''.join(f'[{size}]' for size in dimensions or [])};\n")
        if held not in PRIMITIVES:
            define(held if "." in held else f"{package}.{held}")
    (folder / f"{name}.lcm").write_text(f"package {package};\nstruct {struct} {{\n{''.join(lines)}}}\n")


def plain(value, held):
    """JSON has no 64-bit integers, NaN or infinities, so they become text as JavaScript prints them."""
    if isinstance(value, (list, tuple, bytes)):
        return [plain(item, held) for item in value]
    if held not in PRIMITIVES:
        return {member: plain(getattr(value, member), inner) for member, inner, _ in members(type(value))}
    if held == "int64_t":
        return f"{value}n"
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


decoded = {}
for path in map(Path, sys.argv[2:]):
    name = ".".join(re.match(r"([a-z0-9_]+)_([A-Z][A-Za-z0-9]*)", path.stem).groups())
    define(name)
    decoded[path.stem] = {"type": name, "value": plain(class_of(name).lcm_decode(path.read_bytes()), name)}
print(json.dumps(decoded))
