#!/bin/sh
# Installs a real ROS 2 for the tests into FOLDER, a Python environment. It needs python3, cmake and a C++ compiler.
# The tests find it through REINS_TEST_ROS. A second run does nothing unless the inputs have changed.
set -eu
folder=${1:?usage: install.sh FOLDER}
here=$(cd "$(dirname "$0")" && pwd)
stamp=$(cd "$here" && find install.sh requirements.txt packages -type f | sort | xargs cat | cksum)
[ "$(cat "$folder/reins-stamp" 2>/dev/null)" = "$stamp" ] && exit 0

python3 -m venv "$folder"
folder=$(cd "$folder" && pwd)
export PATH="$folder/bin:$PATH" AMENT_PREFIX_PATH="$folder" CMAKE_PREFIX_PATH="$folder"
pip install --quiet --disable-pip-version-check -r "$here/requirements.txt"
# The wheels name include folders of the machine that built them.
sed -i "s|/opt/python/[^;\"]*|$folder/include|g" "$folder"/share/*/cmake/*generator_pyExport.cmake

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
for package in tf2_msgs map_msgs rover_msgs control_msgs moveit_msgs controller_manager_msgs; do
  {
    cmake -S "$here/packages/$package" -B "$build/$package" -DBUILD_TESTING=OFF \
      -DCMAKE_INSTALL_PREFIX="$folder" -DCMAKE_INSTALL_RPATH="$folder/lib" -DPython3_EXECUTABLE="$folder/bin/python" &&
      cmake --build "$build/$package" --parallel 2 --target install
  } >"$build/log" 2>&1 || {
    cat "$build/log" >&2
    exit 1
  }
done
echo "$stamp" >"$folder/reins-stamp"
