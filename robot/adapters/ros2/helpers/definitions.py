"""Finds a type's Python class, and writes its definition from that, so no .msg file is needed."""

from __future__ import annotations

import json
from importlib import import_module
from typing import Any

from rosidl_parser import definition as idl

MSG_NAMES = {"boolean": "bool", "octet": "uint8", "float": "float32", "double": "float64"}
SEPARATOR = "\n" + "=" * 80 + "\nMSG: "


def class_of(type_name: str) -> Any:
    """Takes a name as the graph has it, such as nav2_msgs/action/Spin_SendGoal, with _Request or _Response too."""
    package, kind, name = type_name.split("/")
    if kind == "msg":
        return getattr(import_module(f"{package}.msg"), name)
    base, *parts = name.split("_")
    found = getattr(import_module(f"{package}.{kind}"), base)
    for part in parts:
        if part in ("SendGoal", "GetResult"):
            found = getattr(found.Impl, f"{part}Service")
        else:
            found = found.Impl.FeedbackMessage if part == "FeedbackMessage" else getattr(found, part)
    return found


def definition_of(type_name: str) -> str:
    """In the ros2msg form of MCAP: the type's fields, then each type that it holds."""
    held: dict[str, str] = {}
    fields = _fields(class_of(type_name), held)
    return fields + "".join(f"{SEPARATOR}{name}\n{text}" for name, text in held.items())


def _fields(message_class: Any, held: dict[str, str]) -> str:
    blank = message_class()
    lines = []
    for name, slot in zip(message_class.get_fields_and_field_types(), message_class.SLOT_TYPES, strict=True):
        value = getattr(blank, name)
        item, suffix = slot, ""
        if isinstance(slot, idl.Array):
            item, suffix = slot.value_type, f"[{slot.size}]"
        elif isinstance(slot, idl.BoundedSequence):
            item, suffix = slot.value_type, f"[<={slot.maximum_size}]"
        elif isinstance(slot, idl.UnboundedSequence):
            item, suffix = slot.value_type, "[]"

        if isinstance(item, idl.NamespacedType):
            package, kind, base = item.namespaced_name()
            type_name = f"{package}/{base}"
            if type_name not in held:
                held[type_name] = _fields(class_of(f"{package}/{kind}/{base}"), held)
            lines.append(f"{type_name}{suffix} {name}")
        else:
            lines.append(f"{_plain_name(item)}{suffix} {name} {_default(value, bool(suffix))}".rstrip())
    return "\n".join(lines)


def _plain_name(item: Any) -> str:
    if isinstance(item, idl.BasicType):
        return MSG_NAMES.get(item.typename, str(item.typename))
    name = "wstring" if isinstance(item, idl.AbstractWString) else "string"
    return f"{name}<={item.maximum_size}" if item.has_maximum_size() else name


def _default(value: Any, is_list: bool) -> str:
    values = (value.tolist() if hasattr(value, "tolist") else value) if is_list else [value]
    values = [each[0] if isinstance(each, bytes) else each for each in values]
    return json.dumps(values if is_list else values[0], ensure_ascii=False) if any(values) else ""
