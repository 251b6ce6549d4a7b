"""json.v1: plain JSON, with tags for the numbers that JavaScript would lose."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

TAG = re.compile(r"\$+(number|bigint)")
MAX_SAFE_INTEGER = 2**53 - 1


def from_json(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_untag)


def to_json(value: object) -> str:
    return json.dumps(_tag(value), separators=(",", ":"))


def _untag(members: dict[str, Any]) -> object:
    if isinstance(members.get("$number"), str):
        return float(members["$number"])
    if isinstance(members.get("$bigint"), str):
        return int(members["$bigint"])
    return {key.replace("$$", "$", 1) if TAG.fullmatch(key) else key: item for key, item in members.items()}


def _tag(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return _tag(value.tolist())
    if isinstance(value, Mapping):
        return {f"${key}" if TAG.fullmatch(str(key)) else key: _tag(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_tag(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"$number": json.dumps(value)}
    if isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER:
        return {"$bigint": str(value)}
    return value
