"""Generates the messages and clients from proto/. A build runs it as a hook, and a checkout runs it as a script."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
PROTO = HERE.parent / "proto"
SOURCE = HERE / "src"


def generate() -> None:
    protos = sorted(path.relative_to(PROTO) for path in (PROTO / "reins").rglob("*.proto"))
    if not protos:
        raise FileNotFoundError(f"{PROTO} has no .proto files: install from a whole checkout of Reins")
    for package in {proto.parts[:2] for proto in protos}:
        shutil.rmtree(SOURCE.joinpath(*package), ignore_errors=True)
    outputs = [f"--python_out={SOURCE}", f"--grpc_python_out={SOURCE}"]
    outputs += [f"--{plugin}_out=quiet:{SOURCE}" for plugin in ("mypy", "mypy_grpc")]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, *protos], cwd=PROTO, check=True)
    for folder in {folder for proto in protos for folder in proto.parents if len(folder.parts) > 1}:
        (SOURCE / folder / "__init__.py").touch()


class GenerateHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        generate()


if __name__ == "__main__":
    generate()
