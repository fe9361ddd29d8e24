import json
import os
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest
from recorded import by_the_api, encode, images, scene, write_folder, write_video

from ocst_ros.cli.main import main
from ocst_ros.io.recorded_image import RecordedImage
from ocst_ros.warm_up import warm_up

COUNT = 15
BOXES = np.array([scene(index)[1] for index in range(COUNT)])


def write_labels(path, boxes=BOXES):
    np.savetxt(path, boxes + np.array([1, 1, 0, 0]), delimiter=",")


@pytest.fixture
def ocst(tmp_path, monkeypatch, capfd):
    """Runs `ocst evaluate` beside "set", which holds a sequence of images and one in a video."""
    warm_up()
    monkeypatch.chdir(tmp_path)
    write_folder(Path("set/Frames/img"), images(COUNT))
    Path("set/Video").mkdir()
    write_video(Path("set/Video/video.avi"), images(COUNT))
    for name in ("Frames", "Video"):
        write_labels(f"set/{name}/groundtruth_rect.txt")

    def run(*arguments):
        capfd.readouterr()
        status = main(["evaluate", *arguments])
        out, err = capfd.readouterr()
        return status, out, err.splitlines()

    return run


def trackers():
    return json.loads(Path("out.json").read_text())["trackers"]


def test_the_table_the_json_and_the_plots(ocst):
    status, out, errors = ocst("set", "--each", "--json", "out.json", "--plots", "plots")
    assert (status, errors) == (0, [])
    for name in ("corsvm", "ocst"):
        track = by_the_api(images(COUNT), scene(0)[1], period=1e9 / 30, algorithm=name)
        overlaps = [0 if seen.lost else seen.box.overlap(scene(index)[1]) for index, seen in enumerate(track)]
        auc = np.mean([[overlap > step / 20 for step in range(21)] for overlap in overlaps])
        scores = trackers()[name]
        assert scores["sequences"]["Frames"]["auc"] == pytest.approx(auc)
        assert scores["settings"]["algorithm"] == name
        assert f"| all 2    | {name:7} | {scores['auc']:.3f} |" in out
    plots = {path.stem: cv2.imread(str(path)) for path in Path("plots").iterdir()}
    assert set(plots) == {"success", "precision", "error_Frames", "error_Video"}
    assert all(plot.std() > 0 for plot in plots.values())


def test_later_labels_never_reach_the_tracker(ocst):
    write_labels("set/Frames/groundtruth_rect.txt", np.vstack([BOXES[:1], BOXES[1:] + np.array([150, 0, 0, 0])]))
    ocst("set/Frames", "--algorithm", "corsvm", "--json", "out.json")
    assert list(trackers()) == ["corsvm"]
    assert trackers()["corsvm"]["correct_frames"] == 1


def test_it_starts_on_the_first_label_and_scores_the_lost_flag(ocst):
    write_labels("set/Frames/groundtruth_rect.txt", np.vstack([[np.nan] * 4, BOXES[1:-2], [[np.nan] * 4] * 2]))
    cv2.imwrite(f"set/Frames/img/{COUNT - 1}.png", np.zeros((210, 320, 3), np.uint8))
    ocst("set", "--only", "Frames", "--json", "out.json")
    scores = trackers()["corsvm"]
    assert [scores[key] for key in ("visible_frames", "absent_frames", "rightly_lost")] == [COUNT - 3, 2, 0.5]


def test_an_opencv_tracker_runs_beside_ours(ocst):
    assert ocst("set/Frames", "--trackers", "corsvm", "MIL", "--json", "out.json")[0] == 0
    assert trackers()["mil"]["precision"] > 0.5


def test_otb_clips_with_numbered_targets_and_the_vot_layout(ocst):
    Path("set/Frames/groundtruth_rect.txt").rename("set/Frames/groundtruth_rect.2.txt")
    Path("set/Frames/groundtruth_rect.1.txt").touch()
    write_labels(write_folder(Path("set/vot"), images(COUNT)) / "groundtruth.txt")
    Path("set/linked").symlink_to("vot")
    ocst("set", "--trackers", "corsvm", "--json", "out.json")
    assert list(trackers()["corsvm"]["sequences"]) == ["Frames-2", "linked", "Video", "vot"]


@pytest.mark.parametrize("name", ["Frames", "Video"])
@pytest.mark.parametrize("labels", [COUNT - 1, COUNT + 1])
def test_labels_and_frames_of_different_lengths(ocst, name, labels):
    write_labels(f"set/{name}/groundtruth_rect.txt", np.resize(BOXES, (labels, 4)))
    status, out, (line,) = ocst("set", "--only", name, "--json", "out.json")
    assert (status, out) == (1, "") and f"has {COUNT} frames" in line and f"has {labels} labels" in line
    assert not Path("out.json").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("missing",), "missing does not exist"),
        (("set/Frames/img",), "no sequences"),
        (("set", "--only", "Girl"), "no sequence Girl; it has Frames, Video"),
        (("set", "--trackers", "magic"), "unknown tracker 'magic'"),
        (("set", "--trackers", "nano"), "nano"),
        (("set", "--start", "99"), "no sequence has a labelled frame to start on"),
        (("set", "--trial", "dark"), "no sequence has 90 frames"),
        (("set", "--trial", "dark", "--plots", "plots"), "cannot be used with --trial"),
        (("set", "--json", "set/Video/groundtruth_rect.txt", "--overwrite"), "would change the input"),
        (("set", "--plots", "set/Frames/img"), "would change the input"),
    ],
)
def test_bad_input_gets_one_line(ocst, arguments, cause):
    status, out, (line,) = ocst(*arguments)
    assert (status, out) == (1, "") and cause in line


def test_ctrl_c_keeps_the_sequences_that_were_finished(ocst, monkeypatch):
    decode = RecordedImage.array

    def decode_and_interrupt(record):
        if isinstance(record.source, np.ndarray):
            os.kill(os.getpid(), signal.SIGINT)
        return decode(record)

    monkeypatch.setattr(RecordedImage, "array", decode_and_interrupt)
    status, _, (line,) = ocst("set", "--json", "out.json")
    assert status == 130 and "after 1 of 2" in line
    assert list(trackers()["ocst"]["sequences"]) == ["Frames"]
    assert json.loads(Path("out.json").read_text())["complete"] is False


def test_a_later_start_and_fewer_frames(ocst):
    write_labels("set/Frames/groundtruth_rect.txt", np.vstack([BOXES[:4], [[np.nan] * 4] * 2, BOXES[6:]]))
    write_labels("set/Video/groundtruth_rect.txt", np.vstack([BOXES[:4], [[np.nan] * 4] * (COUNT - 4)]))
    status, _, (note,) = ocst("set", "--start", "4", "--frames", "5", "--json", "out.json")
    assert status == 0 and "left out" in note and note.endswith("Video")
    track = by_the_api(images(11)[6:], scene(6)[1], period=1e9 / 30)
    errors = [np.hypot(*np.subtract(seen.box.centre, scene(index)[1].centre)) for index, seen in enumerate(track, 6)]
    assert trackers()["corsvm"]["visible_frames"] == 5
    assert trackers()["corsvm"]["centre_error"] == pytest.approx(np.mean(errors))


def test_fail_under_is_a_gate_that_still_writes_the_outputs(ocst):
    status, _, (line,) = ocst("set", "--algorithm", "ocst", "--fail-under", "0.99", "--json", "out.json")
    auc = trackers()["ocst"]["auc"]
    assert status == 1 and f"the AUC of ocst is {auc:.4f}, under 0.99" in line
    assert ocst("set", "--algorithm", "ocst", "--fail-under", repr(auc))[::2] == (0, [])
    with pytest.raises(SystemExit, match="2"):
        ocst("set", "--fail-under", "nan")


@pytest.mark.parametrize("target", ["--box=24,98,29,29", "--box=24.00049,98.12345,29,29", "--point=38,112"])
def test_a_track_scored_against_itself_is_perfect(ocst, target):
    Path("own").mkdir()
    frames = [*images(30)[::3], *[np.zeros((210, 320, 3), np.uint8)] * 3, *images(40)[30:]]
    video = encode(Path("own/video.mp4"), [each for frame in frames for each in (frame, None, None)])
    assert main(["track", str(video), target, "--start", "1", "--csv", "own/groundtruth.csv"]) == 0
    assert ocst("own", "--algorithm", "corsvm", "--json", "out.json")[0] == 0
    scores = trackers()["corsvm"]
    assert scores["auc"] == pytest.approx(20 / 21) and scores["centre_error"] < 0.002
    assert scores["absent_frames"] >= 3
    assert [scores[key] for key in ("rightly_lost", "falsely_lost", "wrong_box")] == [1, 0, 0]


def test_lasots_layout_in_which_a_correct_lost_is_not_a_false_one(ocst):
    clip = Path("LaSOT/flower/flower-1")
    write_folder(clip / "img", [*images(COUNT - 3), *[np.zeros((210, 320, 3), np.uint8)] * 3])
    write_labels(clip / "groundtruth.txt")
    (clip / "full_occlusion.txt").write_text(",".join("0" * (COUNT - 3) + "110"))
    (clip / "out_of_view.txt").write_text(",".join("0" * (COUNT - 3) + "001"))
    assert ocst("LaSOT", "--json", "out.json")[0] == 0
    scores = trackers()["corsvm"]["sequences"]["flower-1"]
    assert [scores[key] for key in ("absent_frames", "rightly_lost", "falsely_lost")] == [3, 1, 0]
    assert "would change the input" in ocst("LaSOT", "--json", str(clip / "out_of_view.txt"), "--overwrite")[2][0]


def test_trials_on_a_single_clip_of_ones_own(ocst):
    Path("set/Long").mkdir()
    order = [*range(45), *range(45, 0, -1)]
    write_video(Path("set/Long/video.avi"), [scene(index)[0] for index in order])
    write_labels("set/Long/groundtruth_rect.txt", np.array([scene(index)[1] for index in order]))
    arguments = ("--algorithm", "corsvm", "--trial", "dark", "--trial", "cover", "--json", "out.json")
    status, out, (note,) = ocst("set", *arguments, "--fail-under", "0.3")
    assert status == 0 and note.endswith("Frames, Video") and "| Long     | corsvm  | cover |" in out
    dark, cover = trackers()["corsvm"]["trials"].values()
    assert dark["right"] > 0.9 and dark["rightly_lost"] is None and dark["lost_before"] == 0
    assert cover["sequences"]["Long"]["rightly_lost"] == cover["rightly_lost"] > 0.8
    status, _, (line,) = ocst("set/Long", "--algorithm", "corsvm", "--trial", "wall", "--fail-under", "1")
    assert status == 1 and "the AUC of corsvm in wall" in line
