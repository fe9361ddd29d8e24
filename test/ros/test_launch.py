"""`ros2 launch` on this package, built by colcon into a workspace of the test's own."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from demo_bag import FIRST_BOX, box_of, image, write_bag
from harness import PATIENCE
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Bool, Float32

from ocst_ros.io.demo_clip import FRAME_COUNT, true_box

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 is not on the PATH")

FILE_VALUES = {
    "algorithm": "ocst",
    "initial_box": "1,2,30,40",
    "image_transport": "compressed",
    "use_sim_time": True,
    "detection_class": "person",
    "detection_image_size": "640,640",
    "detection_letterbox": True,
    "start_on_detection": False,
    "retarget_after": 2.5,
    "target_height": 1.7,
    "target_file": "nobody",
}


@pytest.fixture
def launch(probe, workspace, tmp_path):
    processes = []

    def start(file=("ocst_ros", "track.launch.py"), **arguments):
        words = [f"{name}:={value}" for name, value in {"namespace": probe.namespace, **arguments}.items()]
        script = '. install/local_setup.sh && exec ros2 launch "$@"'
        with (tmp_path / "log").open("w") as log:
            options = {"cwd": workspace, "stdout": log, "stderr": log, "start_new_session": True}
            processes.append(subprocess.Popen(["sh", "-c", script, "sh", *file, *words], **options))
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
        process.wait(PATIENCE)
    print((tmp_path / "log").read_text())


@pytest.fixture
def params_file(tmp_path):
    lines = [f"    {name}: {value}" for name, value in FILE_VALUES.items()]
    (tmp_path / "tracker.yaml").write_text("\n".join(["/**:", "  ros__parameters:", *lines]))
    return tmp_path / "tracker.yaml"


def inputs(probe, image_topic):
    """The node's topics, once it listens to `image_topic`."""
    probe.wait_until(lambda: probe.node.count_subscribers(image_topic), f"a subscriber to {image_topic}")
    topics = [name for name, _ in probe.node.get_topic_names_and_types()]
    return [name for name in topics if probe.node.count_subscribers(name)]


def parameters(probe, node="ocst_tracker"):
    reply = probe.call(GetParameters, f"{node}/get_parameters", names=list(FILE_VALUES))
    return dict(zip(FILE_VALUES, map(parameter_value_to_python, reply.values), strict=True))


def test_a_bag_is_tracked_and_the_three_topics_arrive(probe, launch, tmp_path):
    boxes, confidences, flags = [], [], []
    for kind, name, into in (
        (RegionOfInterest, "bbox", boxes),
        (Float32, "confidence", confidences),
        (Bool, "lost", flags),
    ):
        probe.node.create_subscription(kind, f"target/{name}", lambda one, into=into: into.append(one), 1000)
    process = launch(bag=write_bag(tmp_path / "my bag", FRAME_COUNT), initial_box=FIRST_BOX)
    probe.wait_until(lambda: process.poll() is not None, "the launch to end with the bag")
    assert process.returncode == 0
    probe.wait_until(lambda: confidences and boxes[-1].width == 0 and flags[-1].data, "the last word")
    held = [box_of(box) for box in boxes if box.width]
    assert held[-1].overlap(true_box(FRAME_COUNT - 1)) > 0.5
    assert confidences[-1].data > 0.3
    assert not all(flag.data for flag in flags)


def test_stepping_does_not_wait_for_the_recorded_time(launch, tmp_path):
    bag = write_bag(tmp_path / "bag", 1, [(1_000_000, "/camera/image_raw", image(1))])
    assert launch(bag=bag, step="True", use_sim_time="true").wait(PATIENCE) == 0
    assert "the node answered 2" in (tmp_path / "log").read_text()


def test_an_argument_that_is_not_given_leaves_the_parameter_file_alone(probe, launch, params_file):
    launch(params_file=params_file)
    assert "/camera/camera_info" in inputs(probe, "/camera/image_raw/compressed")
    assert parameters(probe) == FILE_VALUES


def test_arguments_override_the_file_and_name_the_topics(probe, launch, params_file, vision_environment, monkeypatch):
    for name, value in vision_environment.items():
        monkeypatch.setenv(name, value)
    values = {"algorithm": "corsvm", "initial_box": "5,6,70,80", "image_transport": "raw", "use_sim_time": False}
    values |= {"detection_class": "15", "detection_image_size": "300,300", "detection_letterbox": False}
    values |= {"start_on_detection": True, "retarget_after": 0, "target_height": 2, "target_file": "no one"}
    topics = {
        name: f"/launched/{name}"
        for name in ("image_topic", "roi_topic", "detections_topic", "camera_info_topic", "depth_topic")
    }
    launch(params_file=params_file, **values, **topics)
    assert set(topics.values()) <= set(inputs(probe, topics["image_topic"]))
    assert parameters(probe) == values


def test_the_manuals_two_trackers_get_only_their_own_arguments(probe, launch, params_file, tmp_path):
    page = (Path(__file__).parents[2] / "docs/robots.md").read_text("utf-8")
    (tmp_path / "two.launch.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
    launch([tmp_path / "two.launch.py"], params_file=params_file)
    front, rear = (parameters(probe, f"/{name}/ocst_tracker") for name in ("front", "rear"))
    assert front == rear | {"initial_box": "120,80,60,90"} and (rear["initial_box"], rear["algorithm"]) == (
        "",
        "corsvm",
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"params_file": "missing.yaml"}, "missing.yaml"),
        ({"use_sim_time": "maybe"}, "must be true or false"),
        ({"retarget_after": "soon"}, "retarget_after is 'soon', but must be a number from 0 to 3600"),
        ({"bag": Path(__file__).parent}, "holds no images"),
    ],
)
def test_bad_arguments_end_the_launch_with_their_cause(launch, tmp_path, arguments, cause):
    assert launch(**arguments).wait(PATIENCE) != 0
    assert cause in (tmp_path / "log").read_text()
