"""`ocst track` on good input: its inputs, targets, settings and outputs."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from recorded import (
    CAMERA,
    PERIOD,
    Make,
    box_option,
    by_the_api,
    csv_numbers,
    encode,
    images,
    read_csv,
    read_video,
    scene,
    stamp,
    write_bag,
    write_folder,
    write_video,
)
from rosbags.highlevel import AnyReader
from scene import ELSEWHERE, as_text, is_on, picture, walking
from track_runs import BOX, COUNT, EVERY_OUTPUT, assert_outputs_hold, assert_tracked, read_bag

from ocst_ros import Box, Tracker
from ocst_ros.settings import SETTINGS


def assert_on_target(first_row):
    """For a track that a detector has a say in, which the plain API's is not equal to."""
    rows = csv_numbers("out.csv")
    assert rows[:first_row, 5].all() and not rows[first_row:, 5].any()
    assert all(Box(*rows[index, :4]).overlap(scene(index)[1]) > 0.85 for index in range(first_row, COUNT))


@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1", "compressed images", "folder", "video"])
def test_every_kind_of_input_gives_the_boxes_of_the_api(ocst, kind):
    frames, path, make = images(COUNT), Path("input"), Make(kind == "ros1")
    if kind == "folder":
        write_folder(path, frames)
    elif kind == "video":
        path = write_video(Path("input.avi"), frames, rate=30)
        frames = read_video(path)
    elif kind == "compressed images":
        write_bag(path, [(CAMERA, stamp(index), make.png(index, frame)) for index, frame in enumerate(frames)])
    else:
        write_bag(path, make.camera(frames), kind)
    status, out, errors = ocst(path, *BOX, "--csv", "out.csv")
    assert (status, errors) == (0, [])
    assert f"{COUNT} frames" in out and "wrote out.csv" in out
    assert_tracked(by_the_api(frames, scene(0)[1], period=1e9 / 30 if kind in ("folder", "video") else PERIOD))


def test_the_csv_has_the_documented_columns_and_exact_stamps(ocst):
    ocst("clip", "--box", "-5,100,40,30", "--csv", "out.csv")
    header, first, *_ = Path("out.csv").read_text().splitlines()
    assert header == "frame,stamp,x,y,width,height,confidence,lost,presence"
    assert first.startswith("0,1700000000.123456789,0.000,100.000,35.000,30.000,") and first.endswith(",0,1.000000")


def test_the_bag_holds_the_nodes_topics_with_no_box_while_lost(ocst):
    make = Make()
    lens = np.array([200.0, 0, 160, 0, 200, 105, 0, 0, 1])
    calibration = (210, 320, "plumb_bob", np.zeros(5), lens, np.eye(3).ravel(), np.zeros(12), 0, 0, make.roi([0] * 4))
    info = ("/camera/camera_info", stamp(0) - 1, make("sensor_msgs/CameraInfo", make.header(0), *calibration))
    write_bag(Path("covered"), [info, *make.camera(images(6) + [np.zeros((210, 320, 3), np.uint8)] * 4)])
    assert ocst("covered", *BOX, *EVERY_OUTPUT, "--namespace", "/drone")[0] == 0
    topics = {name.removeprefix("/drone/target/"): found for name, found in read_bag("out #1").items()}
    with AnyReader([Path("copy")]) as reader:
        (offered,) = reader.topics["/drone/target/lost"].connections[0].ext.offered_qos_profiles
    assert offered.durability.name == "TRANSIENT_LOCAL"
    rows = csv_numbers("out.csv")
    assert [lost.data for lost in topics["lost"]] == rows[:, 5].tolist() == [False] * 6 + [True] * 4
    assert [roi.width > 0 for roi in topics["bbox"]] == [True] * 6 + [False] * 4
    assert [score.data for score in topics["confidence"]] == pytest.approx(rows[:, 4], abs=1e-5)
    assert topics["polygon"][3].polygon.points[0].x == pytest.approx(rows[3, 0], abs=1e-3)
    assert topics["detection"][3].header.frame_id == "optical"
    (ray, *later), (x, _) = topics["bearing"], scene(0)[1].centre
    assert len(later) == 5 and ray.vector.x / ray.vector.z == pytest.approx((x - 0.5 - 160) / 200)


def test_start_gives_the_box_to_a_later_frame(ocst):
    ocst("clip", "--box", box_option(5), "--start", 5, "--csv", "out.csv")
    assert read_csv(Path("out.csv"))[0]["frame"] == "5"
    assert_tracked(by_the_api(images(COUNT)[5:], scene(5)[1]))


@pytest.mark.parametrize("start", [0, 5])
def test_the_box_goes_only_on_the_frame_that_it_describes_when_a_recording_loops(ocst, start):
    records = Make().camera(images(COUNT)) * 2
    write_bag(Path("looped"), [(topic, stamp(index), image) for index, (topic, _, image) in enumerate(records)])
    assert ocst("looped", "--box", box_option(start), "--start", start, "--csv", "out.csv")[0] == 0
    for frame, (*box, _, lost, _) in enumerate(csv_numbers(Path("out.csv")), start):
        assert frame % COUNT < start if lost else scene(frame % COUNT)[1].overlap(Box(*box)) > 0.5


def test_the_bags_roi_starts_the_track_and_a_recorded_answer_does_not(ocst):
    make, box = Make(), Box(*map(round, scene(3)[1]))
    rois = [("/target/bbox", stamp(0) + 1, make.roi((200, 20, 30, 30))), ("/roi", stamp(3) + 1, make.roi(box))]
    write_bag(Path("with_roi"), make.camera(images(COUNT)) + rois)
    assert ocst("with_roi", "--csv", "out.csv")[0] == 0
    assert csv_numbers("out.csv")[:4].tolist() == [[0, 0, 0, 0, 0, 1, 0]] * 4
    assert_tracked(by_the_api(images(COUNT)[3:], box)[1:], first_row=4)
    assert "no target: give --box" in ocst("with_roi", "--roi-topic", "none")[2][0]
    assert "nothing on /roi started a track" in ocst("with_roi", "--start", 6)[2][0]


@pytest.mark.parametrize("storage", ["sqlite3", "ros1"])
def test_a_late_detection_of_the_right_class_starts_on_its_own_frame(ocst, storage):
    make = Make(storage == "ros1")
    found = make.detections(2, (Box(200, 20, 30, 30), 1, 0.9), (scene(2)[1], 7, 0.8))
    write_bag(Path("detected"), [*make.camera(images(COUNT)), ("/yolo", stamp(6) + 1, found)], storage)
    assert ocst("detected", "--detection-class", 7, "--csv", "out.csv")[0] == 0
    assert_on_target(first_row=7)


def test_a_detectors_own_picture_is_undone(ocst):
    (height, width), box = images(1)[0].shape[:2], scene(0)[1]
    padded = Box(2 * box.x, 2 * box.y + width - height, 2 * box.width, 2 * box.height)
    found = ("/yolo", stamp(0) + 1, Make().detections(0, (padded, 0, 0.9)))
    write_bag(Path("detected"), [*Make().camera(images(COUNT)), found])
    options = ("--detection-image-size", f"{2 * width},{2 * width}", "--detection-letterbox", "true")
    assert ocst("detected", *options, "--csv", "out.csv")[0] == 0
    assert_on_target(first_row=1)
    status, _, lines = ocst("detected", "--detection-image-size", 640)
    assert status == 2 and "--detection-image-size: detection_image_size is '640', but must be" in lines[-1]
    assert "start_on_detection is false" in ocst("detected", *options, "--start-on-detection", "false")[2][0]


@pytest.mark.parametrize(("options", "is_taken"), [((), False), (("--retarget-after", 0.1), True)])
def test_a_stranger_is_taken_only_with_retarget_after(ocst, options, is_taken):
    frames = [picture(walking(index) if index < 4 else None, ELSEWHERE) for index in range(COUNT)]
    found = ("/yolo", stamp(8) + 1, Make().detections(8, (ELSEWHERE, 0, 0.9)))
    write_bag(Path("detected"), [*Make().camera(frames), found])
    target = ("--box", as_text(walking(0)), "--detections-topic", "/yolo")
    assert ocst("detected", *target, *options, "--csv", "out.csv")[0] == 0
    *box, _, lost, _ = csv_numbers("out.csv")[-1]
    assert not lost and is_on(Box(*box), ELSEWHERE) if is_taken else lost


def test_options_override_the_nodes_parameter_file(ocst):
    values = f"initial_box: [{box_option()}], algorithm: ocst, outlier_share: 0.2, image_timeout: 2"
    Path("node.yaml").write_text(f"/**:\n  ros__parameters: {{{values}}}")
    assert ocst("clip", "--params-file", "node.yaml", "--outlier-share", 0.7, "--csv", "out.csv")[0] == 0
    assert_tracked(by_the_api(images(COUNT), scene(0)[1], algorithm="ocst", outlier_share=0.7))


def test_every_setting_is_an_option(ocst):
    defaults = [word for name, setting in SETTINGS.items() for word in (f"--{name.replace('_', '-')}", setting.default)]
    assert ocst("clip", *BOX, *defaults, "--csv", "out.csv")[0] == 0
    assert_tracked(by_the_api(images(COUNT), scene(0)[1]))


def test_overwrite_replaces_every_output(ocst):
    ocst("clip", *BOX, *EVERY_OUTPUT)
    assert_outputs_hold(COUNT)
    assert ocst("clip", "--box", box_option(8), "--start", 8, *EVERY_OUTPUT, "--overwrite")[0] == 0
    assert_outputs_hold(COUNT - 8)


@pytest.mark.parametrize("kind", ["video", "folder", "sqlite3"])
def test_names_that_are_not_utf_8(ocst, kind):
    name = os.fsdecode(b"caf\xe9")
    if kind == "video":
        encode(Path("input.mkv"), images(3)).rename(name)
    elif kind == "folder":
        write_folder(Path("input"), images(3), ".bmp").rename(name)
    else:
        write_bag(Path("input"), Make().camera(images(3)), kind).rename(name)
    outputs = {"--csv": f"{name}.csv", "--video": f"{name}.mp4", "--plot": f"{name}.png", "--bag": f"{name}.out"}
    status, out, errors = ocst(name, *BOX, *(word for pair in outputs.items() for word in pair))
    assert (status, errors) == (0, []) and "3 frames" in out
    assert all(Path(path).exists() for path in outputs.values())
    assert len(read_video(Path(f"{name}.mp4").rename("out.mp4"))) == 3


def test_a_point_starts_as_a_tap_does_and_overrides_the_parameter_file(ocst):
    Path("node.yaml").write_text("/**: {ros__parameters: {initial_box: [200, 20, 30, 30]}}")
    x, y = scene(3)[1].centre
    assert ocst("clip", "--point", f"{x},{y}", "--start", 3, "--params-file", "node.yaml", "--csv", "out.csv")[0] == 0
    tapped = Tracker().init_at(scene(3)[0], (x, y)).box
    assert tapped.overlap(scene(3)[1]) > 0.5
    assert_tracked(by_the_api(images(COUNT)[3:], tapped))


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "numpy"),
        (["track", "--help"], "numpy"),
        (["evaluate", "--help"], "numpy"),
        (["track", "clip", *BOX, "--bag", "out"], "rclpy"),
    ],
)
def test_help_imports_nothing_slow_and_tracking_no_ros(ocst, arguments, unwanted):
    program = f"import sys; sys.modules[{unwanted!r}] = None; from ocst_ros.cli.main import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
