"""The node's parameters: the tracker's settings and its own."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from ocst_ros.box import MAX_SIDE, Box
from ocst_ros.settings import SETTINGS, Setting, Value, _setting, unknown_name

# rclpy declares these itself, and `ros2 param dump` writes them into its files.
ROS_PARAMETERS = ("use_sim_time", "start_type_description_service")
QOS_PREFIX = "qos_overrides."


def is_ros_parameter(name: str) -> bool:
    return name in ROS_PARAMETERS or name.startswith(QOS_PREFIX)


def parse_box(value: object) -> Box | None:
    """A box from a list or from text such as "10,20,30,40"; None if it is blank."""
    numbers = _numbers(value)
    if len(numbers) == 4 and all(map(math.isfinite, numbers)) and min(numbers[2:]) > 0:
        return Box(*numbers)
    if numbers:
        raise ValueError(f"initial_box is {value!r}, but must be four numbers, x,y,width,height, with a positive size")
    return None


def parse_size(value: object) -> tuple[int, int] | None:
    """A width and a height from a list or from text such as "640,480" or "640x480"; None if it is blank."""
    sides = _numbers(value, separators="xX")
    if len(sides) == 2 and all(side.is_integer() and 1 <= side <= MAX_SIDE for side in sides):
        return int(sides[0]), int(sides[1])
    if sides:
        raise ValueError(
            f"detection_image_size is {value!r}, but must be empty or two whole numbers, width,height, "
            f"from 1 to {MAX_SIDE}"
        )
    return None


def _numbers(value: Any, separators: str = "") -> list[float]:
    """Those of a list or of text. Anything else is one NaN."""
    parts = re.findall(rf"[^\s,;()\[\]{separators}]+", value) if isinstance(value, str) else value
    try:
        return [float(part) for part in parts]
    except (TypeError, ValueError, OverflowError):
        return [math.nan]


@dataclass(frozen=True)
class NodeSettings:
    initial_box: str = _setting(
        "", 'The target in the first frame, in pixels: "x,y,width,height" or a list. Empty waits for a target.'
    )
    image_transport: str = _setting(
        "raw", "Whether to take Image on the image topic, or CompressedImage below it.", choices=("raw", "compressed")
    )
    rectified: bool = _setting(
        False, "Whether the images are already rectified; this matters only to the bearing and the pose."
    )
    image_timeout: float = _setting(
        0.5,
        "Seconds without a usable image, or of delay beyond the usual, after which the target is reported lost.",
        (0.05, 3600),
    )
    frozen_timeout: float = _setting(
        1.0, "Seconds of identical pictures after which the target is reported lost; 0 is never.", (0, 3600)
    )
    detection_class: str = _setting("", "The class_id of the detections that are used. Empty takes any.")
    detection_min_score: float = _setting(0.5, "The least score of a detection that is used.", (0, 100))
    detection_image_size: str = _setting(
        "", 'The picture that the detector\'s boxes refer to, in pixels: "width,height" or a list. Empty is the image.'
    )
    detection_letterbox: bool = _setting(
        False, "Whether the image was padded to detection_image_size, equally on both sides, rather than stretched."
    )
    start_on_detection: bool = _setting(
        True, "Whether the best detection becomes the target when there is none; false makes a reset stick."
    )
    retarget_after: float = _setting(
        0.0, "Seconds lost after which a detection of something else may become the target; 0 is never.", (0, 3600)
    )
    history_megabytes: float = _setting(
        80.0,
        "Megabytes of recent frames that are kept, so that a late detection or selection finds its frame.",
        (0, 4096),
    )
    target_height: float = _setting(
        0.0, "The target's height in metres, which gives a range where there is no depth; 0 is unknown.", (0, 1000)
    )
    target_frame: str = _setting("", "The TF frame in which to publish the target's pose. Empty publishes none.")
    target_file: str = _setting(
        "", "The file that ~/save_target writes. If it exists at start-up, it is loaded in place of initial_box."
    )
    autostart: bool = _setting(True, "Whether the lifecycle node configures and activates itself.")

    def __post_init__(self) -> None:
        for name in NODE_SETTINGS:
            object.__setattr__(self, name, checked_parameter(name, getattr(self, name)))


NODE_SETTINGS = {entry.name: Setting(entry.name, entry.default, **entry.metadata) for entry in fields(NodeSettings)}  # type: ignore[arg-type]
PARAMETERS = {**NODE_SETTINGS, **SETTINGS}


def checked_parameter(name: str, value: object) -> Value:
    """The value in the parameter's own type, or a ValueError with the name, the value and the range."""
    if name not in PARAMETERS:
        raise ValueError(unknown_name(name, [*PARAMETERS, *ROS_PARAMETERS]))
    if name == "initial_box":
        return ",".join(repr(number).removesuffix(".0") for number in parse_box(value) or ())
    if name == "detection_image_size":
        return ",".join(map(str, parse_size(value) or ()))
    if name == "detection_class" and type(value) is int:  # Many detectors number their classes.
        return str(value)
    return PARAMETERS[name].checked(value)


def split_parameters(values: Mapping[str, object]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Checked keywords for `Tracker` and for `NodeSettings`. Raises ValueError on a wrong name or value."""
    checked = {name: checked_parameter(name, value) for name, value in values.items() if not is_ros_parameter(name)}
    for_tracker = {name: value for name, value in checked.items() if name in SETTINGS}
    return for_tracker, {name: value for name, value in checked.items() if name in NODE_SETTINGS}
