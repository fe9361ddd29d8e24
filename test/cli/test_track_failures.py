"""`ocst track` with bad input, damaged recordings, a full disk and signals."""

import fcntl
import os
import re
import resource
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from recorded import (
    Make,
    by_the_api,
    cut,
    encode,
    erase_frames,
    images,
    read_csv,
    scene,
    write_bag,
    write_folder,
)
from track_runs import BOX, COUNT, EVERY_OUTPUT, assert_outputs_hold, assert_tracked

from ocst_ros.cli import track_job
from ocst_ros.io.recorded_image import RecordedImage


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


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


def test_a_gap_in_a_video_is_reported_and_the_frames_after_it_keep_their_place(ocst):
    video = erase_frames(encode(Path("clip.avi"), images(COUNT), "mjpeg", "yuvj420p"), 4, 6)
    status, out, (warning,) = ocst(video, *BOX, "--csv", "out.csv")
    assert status == 0 and "skipped 3" in out and "frames 4 to 6 skipped: the video is damaged" in warning
    rows = [(int(row["frame"]), float(row["stamp"])) for row in read_csv(Path("out.csv"))]
    assert rows == [(frame, frame / 25) for frame in (0, 1, 2, 3, 7, 8, 9, 10, 11)]
    assert "frame 5, in which the target is given" in ocst(video, *BOX, "--start", 5)[2][0]


def test_a_traceback_is_shown_on_request(ocst):
    Path("notes.bin").write_bytes(bytes(100))
    status, _, lines = ocst("notes.bin", *BOX, "--traceback")
    assert status == 1 and lines[0].startswith("Traceback") and lines[-1].startswith("ocst track: notes.bin")
    assert any("InvalidDataError" in line for line in lines)
