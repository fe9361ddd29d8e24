"""Generates the messages that the PyPI builds of ROS lack, with ROS's generators. They are kept between runs."""

import ctypes
import fcntl
import hashlib
import importlib
import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

# The layout is the same from Humble to Kilted.
VISION_MSGS = {
    "Point2D": "float64 x\nfloat64 y",
    "Pose2D": "Point2D position\nfloat64 theta",
    "BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox\nstring id",
    "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
}
# Of yolo_ros 4.6, without the masks, keypoints and 3D boxes.
YOLO_MSGS = {
    "Point2D": "float64 x\nfloat64 y",
    "Vector2": "float64 x\nfloat64 y",
    "Pose2D": "Point2D position\nfloat64 theta",
    "BoundingBox2D": "Pose2D center\nVector2 size",
    "Detection": "int32 class_id\nstring class_name\nfloat64 score\nstring id\nBoundingBox2D bbox",
    "DetectionArray": "std_msgs/Header header\nDetection[] detections",
}
TF2_MSGS = {"TFMessage": "geometry_msgs/TransformStamped[] transforms"}
PACKAGES = {"vision_msgs": VISION_MSGS, "yolo_msgs": YOLO_MSGS, "tf2_msgs": TF2_MSGS}
BUILD_FILES = {
    "package.xml": """<package format="3">
  <name>@NAME@</name><version>0.0.0</version><description>For tests</description>
  <maintainer email="tests@example.com">tests</maintainer><license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>""",
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.21)
project(@NAME@)
foreach(package ament_cmake rosidl_default_generators std_msgs geometry_msgs)
  find_package(${package} REQUIRED)
endforeach()
# The wheels name a Python include folder that existed only where they were built.
get_directory_property(targets IMPORTED_TARGETS)
list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
set_target_properties(${targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
file(GLOB messages RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(@NAME@ ${messages} DEPENDENCIES std_msgs geometry_msgs)
ament_package()""",
}
INSTALLED = {package for package in PACKAGES if importlib.util.find_spec(package)}


def provide(packages=("vision_msgs",)):
    """Make the packages importable here, and return the environment variables that do so for a child process."""
    folders = [_provide(package) for package in packages if package not in INSTALLED]
    return {
        name: os.pathsep.join(filter(None, [*paths, os.environ.get(name)]))
        for name, *paths in zip(("PYTHONPATH", "LD_LIBRARY_PATH"), *folders, strict=True)
        if paths
    }


def _provide(package):
    """The folders of its Python modules and of its libraries."""
    sources = {f"msg/{name}.msg": fields for name, fields in PACKAGES[package].items()}
    sources |= {name: text.replace("@NAME@", package) for name, text in BUILD_FILES.items()}
    prefix = Path(sys.prefix) / f"{package}-{hashlib.sha256(repr(sources).encode()).hexdigest()[:8]}"
    prefix.mkdir(exist_ok=True)
    with (prefix / "done").open("a+") as marker:
        fcntl.flock(marker, fcntl.LOCK_EX)
        if not (prefix / "done").read_text():
            _generate(prefix, sources)
            marker.write("done")
    # The loader's search path is fixed once a process runs, but it does find what is already loaded.
    for library in (prefix / "lib").glob("*.so"):
        ctypes.CDLL(str(library))
    python_path = str(next(prefix.rglob(f"{package}/__init__.py")).parents[1])
    sys.path.append(python_path)
    importlib.invalidate_caches()
    return python_path, str(prefix / "lib")


class MissingToolError(RuntimeError):
    pass


def _require_tools():
    compilers = (os.environ.get("CXX", "").partition(" ")[0], "c++", "g++", "clang++")
    needs = {
        "a C++ compiler (apt install g++)": any(map(shutil.which, compilers)),
        "Python's headers (apt install python3-dev)": Path(sysconfig.get_path("include"), "Python.h").exists(),
    }
    if missing := [need for need, is_met in needs.items() if not is_met]:
        raise MissingToolError(f"the tests of detections generate messages, which needs {' and '.join(missing)}")


def _generate(prefix, sources):
    _require_tools()
    environment = {**os.environ, "AMENT_PREFIX_PATH": sys.prefix, "CMAKE_PREFIX_PATH": sys.prefix}
    # pip may have installed CMake beside this Python.
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    options = [f"-DCMAKE_INSTALL_PREFIX={prefix}", f"-DPython3_EXECUTABLE={sys.executable}", "-DBUILD_TESTING=OFF"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "msg").mkdir()
        for name, text in sources.items():
            Path(folder, name).write_text(text + "\n")
        for command in (
            ["cmake", "-B", "build", "-DCMAKE_INSTALL_RPATH=$ORIGIN", *options],
            ["cmake", "--build", "build", "--target", "install", "--parallel", "2"],
        ):
            result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            assert result.returncode == 0, f"cannot generate {prefix.name}:\n{result.stdout[-2000:]}{result.stderr}"
