from pathlib import Path

from setuptools import find_packages, setup

NAME = "ocst_ros"
ROS_MESSAGES = ["diagnostic", "geometry", "lifecycle", "rosgraph", "sensor", "std", "visualization"]
ROS_RUNTIME = ["rclpy[fastrtps]", "rcl-interfaces", "std-srvs", *(f"{name}-msgs" for name in ROS_MESSAGES)]
# The tests generate vision_msgs, which the PyPI builds of ROS lack.
ROS_GENERATORS = [
    "ament-cmake",
    "ament-cmake-include-directories",
    "ament-package",
    "rosidl-core-generators",
    "rosidl-default-generators",
]
BUILD_TOOLS = ["catkin_pkg", "cmake>=3.21,<4"]
JAZZY_GENERATORS = [f"ament-cmake-{part}" for part in ("gmock", "gtest", "pytest", "ros")] + ["python-cmake-module"]


def ros_wheels(prefix: str, packages: list[str]) -> list[str]:
    """Requirements on a PyPI build of ROS 2, for the one platform that has them."""
    return [f"{prefix}{package}; sys_platform == 'linux' and platform_machine == 'x86_64'" for package in packages]


def files(pattern: str) -> list[str]:
    return sorted(str(path) for path in Path().glob(pattern))


setup(
    name=NAME,
    version="0.1.0",
    description="Follow one target through a camera stream with OCST or CoRSVM, in ROS 2 or plain Python.",
    maintainer="Ocstros maintainers",
    maintainer_email="maintainers@users.noreply.ocstros.example",
    license="Apache-2.0",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "matcher/*.npz", "tracking/*.json", "io/*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", files("launch/*.launch.py")),
        (f"share/{NAME}/config", files("config/*.yaml") + files(f"{NAME}/io/*.xml")),
    ],
    zip_safe=False,
    # The floors are what Ubuntu 22.04, and so Humble, ships; av and mcap come from PyPI there.
    install_requires=[
        "av>=17",
        "coverage>=7.6.1",  # Numba imports it if it is there, and fails on the older one that colcon brings
        "llvmlite>=0.38",  # Numba brings it; the matcher's convolution also calls it
        "lz4>=3.1",
        "matplotlib>=3.5",
        "mcap>=1.7",
        "numba>=0.55,!=0.58.0",  # 0.58.0 claims to run on NumPy 1.21, and does not
        "numpy>=1.21",
        "opencv-contrib-python-headless>=4.5",
        "pillow>=9",  # scikit-learn reads the demo's photographs with it, and does not require it
        "PyYAML>=5.4",
        "rosbags>=0.11",
        "scikit-learn>=0.23",  # for the photographs of the demo; the tests also take its SVMs as oracles
        "threadpoolctl>=3.1",
        "tqdm>=4.57",
        "zstandard>=0.17",
    ],
    extras_require={
        "ros": ros_wheels("ros-", ROS_RUNTIME),
        "ros-jazzy": ros_wheels("ros-jazzy-", ROS_RUNTIME),
        "test": ["colcon-ros", "pytest"],
        "test-ros": BUILD_TOOLS + ros_wheels("ros-", [*ROS_GENERATORS, "ament-cmake-ros-core"]),
        "test-ros-jazzy": BUILD_TOOLS + ros_wheels("ros-jazzy-", ROS_GENERATORS + JAZZY_GENERATORS),
        "train": ["scikit-learn>=1.10", "torch>=2.2"],
        "lint": ["mypy", "ruff"],
    },
    entry_points={"console_scripts": [f"tracker_node = {NAME}.ros.main:main", f"ocst = {NAME}.cli.main:main"]},
)
