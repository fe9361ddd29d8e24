"""The tracker node and, with bag:=PATH, a replay into it."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage

from ocst_ros.io.dds import profile_environment
from ocst_ros.io.parameter_file import parse_value
from ocst_ros.stream.settings import checked_parameter

PACKAGE = "ocst_ros"
# All are empty unless given, so that none overrides params_file unasked.
ARGUMENTS = {
    "image_topic": "The camera's image topic, without /compressed. Empty is /camera/image_raw.",
    "roi_topic": "RegionOfInterest messages that start the track. Empty is target/init_roi.",
    "detections_topic": "Detection2DArray messages that start or resume the track. Empty is detections.",
    "camera_info_topic": "The camera's calibration. Empty is the sibling of image_topic.",
    "depth_topic": "Depth images that are registered to image_topic, for target/pose. Empty is depth.",
    "target_height": "Metres, for a range where there is no depth. Empty leaves it to params_file, or none.",
    "target_file": "Where the target is saved, and loaded from at start-up. Empty leaves it to params_file, or none.",
    "algorithm": "corsvm or ocst. Empty leaves it to params_file, or corsvm.",
    "initial_box": "The target in the first frame: x,y,width,height. Empty leaves it to params_file.",
    "image_transport": "raw or compressed. Empty leaves it to params_file, or raw.",
    "detection_class": "The class_id of the detections that count. Empty leaves it to params_file, or any.",
    "detection_image_size": "The detector's picture: width,height. Empty leaves it to params_file, or the image's.",
    "detection_letterbox": "true if that picture is padded, not stretched. Empty leaves it to params_file, or false.",
    "start_on_detection": "false lets no detection choose the first target. Empty leaves it to params_file, or true.",
    "retarget_after": "Seconds lost until a detection may change the target. Empty leaves it to params_file, or never.",
    "use_sim_time": "true or false. Empty leaves it to params_file, or false.",
    "namespace": "The namespace of the node and its target/ topics.",
    "params_file": "A ROS parameter file, such as a copy of config/default.yaml.",
    "bag": "A bag, video or folder of images to replay into the node. The launch ends with it.",
    "step": "With bag: true waits for the answer to each frame, so that none is dropped.",
}
REMAPPED = {
    "image_topic": "image",
    "roi_topic": "target/init_roi",
    "detections_topic": "detections",
    "camera_info_topic": "camera_info",
    "depth_topic": "depth",
}
# Room for a first compilation, and for the 3 s that Fast DDS can take to connect the user's own subscribers.
REPLAY_WAITS = ("--wait=600", "--delay=3")
TEXT_PARAMETERS = (
    "algorithm",
    "initial_box",
    "image_transport",
    "detection_class",
    "detection_image_size",
    "target_file",
)
BOOLEAN_PARAMETERS = ("detection_letterbox", "start_on_detection", "use_sim_time")
NUMBER_PARAMETERS = ("retarget_after", "target_height")


def generate_launch_description() -> LaunchDescription:
    declared = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in ARGUMENTS.items()]
    return LaunchDescription([*declared, OpaqueFunction(function=processes)])


def processes(context: LaunchContext) -> list[Action]:
    given = {name: value for name in ARGUMENTS if (value := context.launch_configurations[name].strip())}
    given.setdefault("image_topic", "/camera/image_raw")
    parameters: list = [existing("params_file", given)] if "params_file" in given else []
    overrides = {name: ParameterValue(given[name], value_type=str) for name in TEXT_PARAMETERS if name in given}
    overrides |= {name: is_true(name, given) for name in BOOLEAN_PARAMETERS if name in given}
    overrides |= {name: number(name, given) for name in NUMBER_PARAMETERS if name in given}
    node = Node(
        package=PACKAGE,
        executable="tracker_node",
        namespace=given.get("namespace"),
        parameters=[*parameters, overrides] if overrides else parameters,
        remappings=[(topic, given[name]) for name, topic in REMAPPED.items() if name in given],
        additional_env=profile_environment(),
        output="screen",
        on_exit=end_launch if "bag" in given else None,
    )
    if "bag" not in given:
        return [node]
    # A launch file that includes this one may have pushed a namespace of its own.
    outer, inner = context.launch_configurations.get("ros_namespace", ""), given.get("namespace", "")
    namespace = inner if inner.startswith("/") else f"{outer}/{inner}"
    command = [ExecutableInPackage("ocst", PACKAGE), "replay", existing("bag", given), f"--namespace={namespace}"]
    if "step" in given and is_true("step", given):
        command.append("--step")
    return [node, ExecuteProcess(cmd=[*command, *REPLAY_WAITS], output="screen", on_exit=end_launch)]


def existing(name: str, given: dict[str, str]) -> str:
    """launch_ros would only warn of a missing parameter file, and start the node with its defaults."""
    path = Path(given[name]).expanduser().absolute()
    if not (path.exists() if name == "bag" else path.is_file()):
        raise ValueError(f"{name}: there is no file {path}")
    return str(path)


def is_true(name: str, given: dict[str, str]) -> bool:
    if given[name].lower() not in ("true", "false", "1", "0"):
        raise ValueError(f"{name} is {given[name]!r}, but must be true or false")
    return given[name].lower() in ("true", "1")


def number(name: str, given: dict[str, str]) -> float:
    return float(checked_parameter(name, parse_value(given[name], name)))


def end_launch(event: ProcessExited, context: LaunchContext) -> list[Action]:
    if event.returncode and not context.is_shutdown:
        # Only an exception gives `ros2 launch` a status other than 0.
        raise RuntimeError(f"{event.process_name} failed with status {event.returncode}")
    return [] if context.is_shutdown else [Shutdown(reason=f"{event.process_name} has ended")]
