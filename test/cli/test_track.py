import fcntl
import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import cv2
import numpy as np
import pytest
from recorded import (
    CAMERA,
    PERIOD,
    Make,
    box_option,
    by_the_api,
    csv_numbers,
    cut,
    encode,
    erase_frames,
    images,
    numbers,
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

from ocst_ros import Box, Tracker
from ocst_ros.cli import track_job
from ocst_ros.cli.main import main
from ocst_ros.io.recorded_image import RecordedImage
from ocst_ros.settings import SETTINGS
from ocst_ros.warm_up import warm_up

COUNT = 12
BOX = ("--box", box_option())
EVERY_OUTPUT = ("--csv", "out.csv", "--video", "out.webm", "--plot", "out.png", "--bag", "out #1")


@pytest.fixture
def ocst(tmp_path, monkeypatch, capfd):
    """Runs `ocst track` in a folder that holds the bag "clip"; gives the status, stdout and the lines of stderr."""
    warm_up()
    monkeypatch.chdir(tmp_path)
    write_bag(Path("clip"), Make().camera(images(COUNT)))

    def run(*arguments):
        capfd.readouterr()
        try:
            status = main(["track", *map(str, arguments)])
        except SystemExit as usage:
            status = usage.code
        out, err = capfd.readouterr()
        return status, out, err.splitlines()

    return run


def assert_tracked(expected, first_row=0):
    np.testing.assert_allclose(csv_numbers("out.csv")[first_row:], numbers(expected), atol=1e-3)


def assert_on_target(first_row):
    """For a track that a detector has a say in, which the plain API's is not equal to."""
    rows = csv_numbers("out.csv")
    assert rows[:first_row, 5].all() and not rows[first_row:, 5].any()
    assert all(Box(*rows[index, :4]).overlap(scene(index)[1]) > 0.85 for index in range(first_row, COUNT))


def read_bag(path):
    """By `rosbags` alone, from the definitions in the bag."""
    topics = {}
    # Its reader cannot open a path with a "#".
    with AnyReader([shutil.copytree(path, Path("copy"), dirs_exist_ok=True)]) as reader:
        for connection, _, data in reader.messages():
            topics.setdefault(connection.topic, []).append(reader.deserialize(data, connection.msgtype))
    return topics


def assert_outputs_hold(count):
    assert len(read_csv(Path("out.csv"))) == len(read_video("out.webm")) == count
    assert len(read_bag("out #1")["/target/bbox"]) == count
    assert cv2.imread("out.png").std() > 0


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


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


def test_the_outputs_outlive_a_terminal_that_closes(ocst):
    terminal, line = os.openpty()
    fcntl.ioctl(line, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    program = [sys.executable, "-m", "ocst_ros.cli.main", "track", "long", *BOX, "--csv", "out.csv"]
    write_bag(Path("long"), Make().camera(images(1) * 300))
    with subprocess.Popen(program, stdout=line, stderr=line) as command:
        os.close(line)
        shown = b""
        while not re.search(rb" [1-9]\d*/300", shown):
            shown += os.read(terminal, 100)
        os.close(terminal)
        command.send_signal(signal.SIGHUP)
    assert_tracked(by_the_api(images(1) * len(read_csv(Path("out.csv"))), scene(0)[1]))


def test_every_setting_is_an_option(ocst):
    defaults = [word for name, setting in SETTINGS.items() for word in (f"--{name.replace('_', '-')}", setting.default)]
    assert ocst("clip", *BOX, *defaults, "--csv", "out.csv")[0] == 0
    assert_tracked(by_the_api(images(COUNT), scene(0)[1]))


def test_a_malformed_frame_is_skipped_and_counted(ocst):
    folder = write_folder(Path("frames"), images(5))
    cut(folder / "2.png", 0.5)
    status, out, (warning,) = ocst(folder, *BOX, "--csv", "out.csv")
    assert status == 0 and "skipped 1" in out and "2.png" in warning
    assert [row["frame"] for row in read_csv(Path("out.csv"))] == ["0", "1", "3", "4"]
    assert "in which the target is given" in ocst(folder, *BOX, "--start", 2)[2][0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("missing.mcap", *BOX), "missing.mcap does not exist"),
        (("empty", *BOX), "empty holds no images"),
        (("notes.txt", *BOX), "not a video"),
        (("clip", *BOX, "--topic", "/wrong"), "/wrong; choose with --topic from /camera/image_raw"),
        (("clip", "--box", "900,10,20,20", *EVERY_OUTPUT), "outside the 320x210 frame"),
        (("clip", "--box", "900,10,20,20", "--csv", "old.csv", "--overwrite"), "outside the 320x210 frame"),
        (("clip", "--box", "1,2,3"), "not four numbers"),
        (("clip",), "no target"),
        (("clip", "--roi-topic", "/roi"), "no RegionOfInterest messages"),
        (("clip", *BOX, "--start", 99, *EVERY_OUTPUT), "the last frame of clip is 11"),
        (("clip", *BOX, "--lost-threshold", 3), "lost_threshold is 3"),
        (("clip", *BOX, "--params-file", "typo.yaml"), "the nearest is 'algorithm'"),
        (("clip", *BOX, "--video", "out.avi"), "must end in .webm or .mp4"),
        (("clip", *BOX, *BOX), "--box: given twice"),
        (("clip", *BOX, "--point", "5,5"), "not allowed with"),
        (("clip", "--point", "5"), "not two numbers"),
        (("clip", "--point", "900,5", *EVERY_OUTPUT), "not inside the 320x210 frame"),
        (("clip", "--pick", "--start", 99), "has no frame 99"),
        (("clip", *BOX, "--csv", "loop"), "loop: Too many levels of symbolic links"),
        (("clip", *BOX, "--bag", "loop/bag", "--overwrite"), "Too many levels of symbolic links"),
        (("clip", *BOX, "--csv", "old.csv"), "old.csv exists"),
        (("clip", *BOX, "--csv", "old.csv/new.csv"), "cannot write"),
        (("clip", *BOX, "--csv", "out.png", "--plot", "out.png"), "two outputs"),
        (("clip", *BOX, "--bag", "clip", "--overwrite"), "would change the input"),
        (("clip", *BOX, "--csv", "clip/metadata.yaml", "--overwrite"), "would change the input"),
        (("clip/clip.mcap", *BOX, "--bag", "clip", "--overwrite"), "would change the input"),
        (("frames", *BOX, "--plot", "frames/plot.png"), "would change the input"),
        (("frames", *BOX, "--bag", "clip", "--overwrite"), "not a bag that this command wrote"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(ocst, arguments, cause):
    Path("empty").mkdir()
    Path("loop").symlink_to("loop")
    Path("notes.txt").write_text("words\n" * 500)
    Path("old.csv").write_text("precious")
    Path("typo.yaml").write_text("/**: {ros__parameters: {algoritm: ocst}}")
    write_folder(Path("frames"), images(1))
    before = files()
    status, out, (line,) = ocst(*arguments)
    assert status != 0 and out == "" and cause in line
    assert files() == before


def test_overwrite_replaces_every_output(ocst):
    ocst("clip", *BOX, *EVERY_OUTPUT)
    assert_outputs_hold(COUNT)
    assert ocst("clip", "--box", box_option(8), "--start", 8, *EVERY_OUTPUT, "--overwrite")[0] == 0
    assert_outputs_hold(COUNT - 8)


def test_a_bag_that_is_cut_off_is_tracked_as_far_as_it_goes(ocst):
    cut(Path("clip/clip.mcap"), 0.62)
    status, _, (line,) = ocst("clip", *BOX, *EVERY_OUTPUT)
    assert status == 1 and "cut off; stopped after frame 6, stamp 1700000000.363456789" in line
    assert_outputs_hold(7)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_frame_leaves_valid_files(ocst, monkeypatch, number):
    decode = RecordedImage.frame

    def decode_and_interrupt(record):
        if record.number == 4:
            os.kill(os.getpid(), number)
        return decode(record)

    monkeypatch.setattr(RecordedImage, "frame", decode_and_interrupt)
    status, _, (line,) = ocst("clip", *BOX, *EVERY_OUTPUT)
    assert status == 130 and "interrupted; stopped after frame 4" in line
    assert_outputs_hold(5)


def test_sigterm_during_start_up_leaves_nothing(ocst, monkeypatch):
    monkeypatch.setattr(track_job, "prepare_kernels", lambda: os.kill(os.getpid(), signal.SIGTERM))
    before = files()
    assert ocst("clip", *BOX, *EVERY_OUTPUT) == (130, "", ["ocst track: interrupted"])
    assert files() == before


@pytest.mark.parametrize(
    ("option", "name"),
    [("--video", "old.webm"), ("--video", "old.mp4"), ("--csv", "old.csv"), ("--plot", "old.png"), ("--bag", "old")],
)
def test_an_output_that_does_not_fit_is_an_error_and_the_old_one_is_kept(ocst, option, name):
    assert ocst("clip", *BOX, option, name)[0] == 0
    before, limits = files(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (600, limits[1]))
    try:
        status, out, lines = ocst("clip", *BOX, option, name, "--overwrite")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, out, len(lines)) == (1, "", 1) and "cannot write" in lines[0]
    assert files() == before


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


def test_a_gap_in_a_video_is_reported_and_the_frames_after_it_keep_their_place(ocst):
    video = erase_frames(encode(Path("clip.avi"), images(COUNT), "mjpeg", "yuvj420p"), 4, 6)
    status, out, (warning,) = ocst(video, *BOX, "--csv", "out.csv")
    assert status == 0 and "skipped 3" in out and "frames 4 to 6 skipped: the video is damaged" in warning
    rows = [(int(row["frame"]), float(row["stamp"])) for row in read_csv(Path("out.csv"))]
    assert rows == [(frame, frame / 25) for frame in (0, 1, 2, 3, 7, 8, 9, 10, 11)]
    assert "frame 5, in which the target is given" in ocst(video, *BOX, "--start", 5)[2][0]


def test_a_point_starts_as_a_tap_does_and_overrides_the_parameter_file(ocst):
    Path("node.yaml").write_text("/**: {ros__parameters: {initial_box: [200, 20, 30, 30]}}")
    x, y = scene(3)[1].centre
    assert ocst("clip", "--point", f"{x},{y}", "--start", 3, "--params-file", "node.yaml", "--csv", "out.csv")[0] == 0
    tapped = Tracker().init_at(scene(3)[0], (x, y)).box
    assert tapped.overlap(scene(3)[1]) > 0.5
    assert_tracked(by_the_api(images(COUNT)[3:], tapped))


def test_a_traceback_is_shown_on_request(ocst):
    Path("notes.bin").write_bytes(bytes(100))
    status, _, lines = ocst("notes.bin", *BOX, "--traceback")
    assert status == 1 and lines[0].startswith("Traceback") and lines[-1].startswith("ocst track: notes.bin")
    assert any("InvalidDataError" in line for line in lines)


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
