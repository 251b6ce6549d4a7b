"""Turns a channel's frames into values."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from ._json import from_json
from ._lcm import LcmDecoder

Meta = dict[str, Any]
Decode = Callable[[bytes, Meta], Any]

MAX_COSTMAP_CELLS = 2048**2
MAX_VOXELS = 1_000_000
MAX_VOXEL_CHUNKS = 32_768
VOXEL_CHUNK = np.dtype([("corner", "<i4", 3), ("mask", "u1", 512)])


def decoder_for(encoding: str, schema: bytes) -> Decode:
    """An encoding that is not known stays bytes."""
    if encoding in BUILT_IN:
        return BUILT_IN[encoding]
    type_name, _, family = encoding.removesuffix(".v1").rpartition(".")
    if family == "json":
        return lambda payload, _meta: from_json(payload)
    if family in BY_SCHEMA:
        decode = BY_SCHEMA[family](type_name, schema)
        return lambda payload, _meta: decode(payload)
    return lambda payload, _meta: payload


def _inflate(payload: bytes, most_bytes: int) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(payload, most_bytes + 1)
    if not inflater.eof or len(data) > most_bytes:
        raise ValueError(f"it is cut short, or inflates to more than {most_bytes} bytes")
    return data


def _scan(payload: bytes, meta: Meta) -> Meta:
    return {**meta, "ranges": np.frombuffer(payload, "<f4")}


def _costmap(payload: bytes, meta: Meta) -> Meta:
    cells = np.frombuffer(_inflate(payload, MAX_COSTMAP_CELLS), np.uint8)
    return {**meta, "cells": cells.reshape(meta["h"], meta["w"])}


def _voxels(payload: bytes, meta: Meta) -> Meta:
    chunks = np.frombuffer(_inflate(payload, MAX_VOXEL_CHUNKS * VOXEL_CHUNK.itemsize), VOXEL_CHUNK)
    bits = np.unpackbits(chunks["mask"], axis=1, bitorder="little").reshape(-1, 16, 16, 16)
    if np.count_nonzero(bits) > MAX_VOXELS:
        raise ValueError(f"it has more than {MAX_VOXELS} voxels")
    chunk, z, y, x = np.nonzero(bits)
    centres = (16.0 * chunks["corner"][chunk] + np.stack([x, y, z], axis=1) + 0.5) * meta["res"]
    return {"res": meta["res"], "n": len(centres), "centres": centres.astype(np.float32)}


def _cdr(type_name: str, schema: bytes) -> Callable[[bytes], Any]:
    # It is slow to import, and most programs read no ROS message.
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    name = type_name.replace(".", "/") if type_name.count(".") > 1 else type_name.replace(".", "/msg/")
    store = get_typestore(Stores.EMPTY)
    types = get_types_from_msg(schema.decode(), name)
    store.register(types)
    root = next(iter(types))
    return lambda payload: store.deserialize_cdr(payload, root)


def _protobuf(type_name: str, schema: bytes) -> Callable[[bytes], Any]:
    files = descriptor_pb2.FileDescriptorSet.FromString(schema).file
    pool = descriptor_pool.DescriptorPool()
    message_factory.GetMessages(files, pool)  # It adds the files in the order of their imports.
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(type_name)).FromString


BUILT_IN: dict[str, Decode] = {"scan.f32.v1": _scan, "costmap.zlib.v1": _costmap, "voxels.zlib.v1": _voxels}
BY_SCHEMA: dict[str, Callable[[str, bytes], Callable[[bytes], Any]]] = {
    "cdr": _cdr,
    "proto": _protobuf,
    "lcm": lambda _type_name, schema: LcmDecoder(schema).decode,
}
