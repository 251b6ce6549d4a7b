"""Decodes LCM messages by the schema in the manifest. LCM's own library reads only types compiled beforehand."""

import json
from types import SimpleNamespace
from typing import Any

import numpy as np

NUMBERS = {
    "boolean": "?",
    "byte": "u1",
    "int8_t": "i1",
    "int16_t": ">i2",
    "int32_t": ">i4",
    "int64_t": ">i8",
    "float": ">f4",
    "double": ">f8",
}
# Empty rows and structs take no bytes, so a short message could otherwise claim billions.
MAX_EMPTY_ITEMS = 65_536


class LcmDecoder:
    def __init__(self, schema: bytes) -> None:
        parsed = json.loads(schema)
        self._type: str = parsed["type"]
        self._fingerprint = bytes.fromhex(parsed["fingerprint"])
        self._structs: dict[str, list[list[str]]] = parsed["structs"]
        self._rest = memoryview(b"")
        self._items_left = 0

    def decode(self, payload: bytes) -> Any:
        if not payload.startswith(self._fingerprint):
            raise ValueError(f"its fingerprint is {payload[:8].hex()}, and not that of {self._type}")
        self._rest = memoryview(payload)[len(self._fingerprint) :]
        self._items_left = len(payload) + MAX_EMPTY_ITEMS
        return self._read(self._type, [])

    def _take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self._rest):
            raise ValueError(f"this {self._type} is cut short or damaged")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def _read(self, kind: str, shape: list[int]) -> Any:
        if kind in NUMBERS:
            dtype = np.dtype(NUMBERS[kind])
            numbers = np.frombuffer(self._take(int(np.prod(shape)) * dtype.itemsize), dtype)
            return numbers.astype(dtype.newbyteorder("=")).reshape(shape) if shape else numbers.item()
        if shape:
            self._items_left -= shape[0]
            if shape[0] < 0 or self._items_left < 0:
                raise ValueError(f"this {self._type} has an array of {shape[0]} items")
            return [self._read(kind, shape[1:]) for _ in range(shape[0])]
        if kind == "string":
            return bytes(self._take(self._read("int32_t", []))[:-1]).decode(errors="replace")
        members: dict[str, Any] = {}
        for name, held, *dimensions in self._structs[kind]:
            sizes = [members[size] if size in members else _fixed_size(size) for size in dimensions]
            members[name] = self._read(held, sizes)
        return SimpleNamespace(**members)


def _fixed_size(text: str) -> int:
    """As C reads it: a leading zero means octal."""
    return int(text, 8 if text.startswith("0") and text.isdigit() else 0)
