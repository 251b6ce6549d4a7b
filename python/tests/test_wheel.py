import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import hatchling
from rig import CHECKOUT


def test_a_fresh_checkout_builds_a_typed_wheel_with_the_generated_code(tmp_path):
    generated = shutil.ignore_patterns(".*", "__pycache__", "v1", "robot")
    shutil.copytree(CHECKOUT / "python", tmp_path / "python", ignore=generated)
    shutil.copytree(CHECKOUT / "proto", tmp_path / "proto")
    shutil.copy(CHECKOUT / ".gitignore", tmp_path)
    libraries = Path(hatchling.__file__).parents[1]
    env = {"PATH": sysconfig.get_path("scripts", vars={"base": libraries.parents[2]})}
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path / "python", env=env, check=True
    )

    wheel = zipfile.ZipFile(next((tmp_path / "python" / "dist").glob("*.whl")))
    assert {"reins/py.typed", "reins/v1/teleop_pb2.pyi"} <= set(wheel.namelist())
    wheel.extractall(tmp_path / "site")
    program = "import reins, reins.robot.v1.update_pb2_grpc as update; print(update.__file__)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path / "site", text=True).startswith(
        str(tmp_path)
    )
