"""The message of the commands that need ROS, where there is none."""

import importlib.util


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise ValueError(
            "this needs ROS 2: source it or, on x86-64 Linux, install this package's 'ros' extra; "
            "`ocst track` runs without it"
        )
