"""Keeping a target: in a file, in a pickle and in a copy."""

import copy
import json
import os
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import ALGORITHMS, START, frame, is_on, paste, photograph, scenery, settled

from ocst_ros import Box, Tracker

FORMAT_1 = Path(__file__).with_name("target_format_1.json")  # `settled("corsvm")`, saved. Never make it anew.
FAR = Box(230, 170, 48, 40)


def loaded(path, algorithm="corsvm"):
    tracker = Tracker(algorithm=algorithm)
    tracker.load_target(path)
    return tracker


def finds(tracker, image, truth):
    track = [tracker.update(image) for _ in range(60)]
    return all(seen.lost or is_on(seen, truth, 0.5) for seen in track) and is_on(track[-1], truth, 0.6)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_loaded_target_is_lost_until_it_shows(tmp_path, algorithm, is_stored):
    settled(algorithm).save_target(tmp_path / "target")
    tracker = loaded(FORMAT_1 if is_stored else tmp_path / "target", algorithm)
    assert tracker.has_target
    assert all(tracker.update(paste(scenery(), START, seed=3)).lost for _ in range(40))
    assert finds(tracker, frame(FAR), FAR)


def test_it_is_found_in_another_scene_at_another_resolution():
    truth = Box(420, 300, 96, 80)
    assert finds(loaded(FORMAT_1), paste(cv2.resize(photograph(), (640, 480)), truth), truth)


def test_a_thermal_target_keeps_its_levels(tmp_path):
    def counts(box):
        return frame(box)[:, :, 1] + np.uint16(8000)

    tracker = Tracker()
    tracker.init(counts(START), START)
    tracker.save_target(tmp_path / "target")
    assert finds(loaded(tmp_path / "target"), counts(FAR), FAR)


def test_a_target_can_be_saved_while_lost_and_again_after_loading(tmp_path):
    tracker = settled("corsvm")
    assert all(tracker.update(frame()).lost for _ in range(10))
    for _ in range(3):
        tracker.save_target(tmp_path / "target")
        tracker = loaded(tmp_path / "target")
    assert finds(tracker, frame(FAR), FAR)


def test_there_is_nothing_to_save_without_a_target(tmp_path):
    with pytest.raises(RuntimeError, match="no target"):
        Tracker().save_target(tmp_path / "target")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    (path := tmp_path / "target").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        loaded(FORMAT_1).save_target(path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: b"", "Expecting value"),
        (lambda text: text[: len(text) // 2], "Unterminated"),
        (lambda text: text.replace(b"320", b"328"), "checksum"),
        (lambda text: text.replace(b'"format": 1', b'"format": 2'), "format 2"),
        (lambda text: b"{}", "no 'kind'"),
        (lambda text: pickle.dumps(text), "decode"),
        (lambda text: text + b" " * 20_000_000, "limit"),
    ],
)
def test_a_damaged_file_is_refused_by_name_and_the_track_goes_on(tmp_path, damage, cause):
    (path := tmp_path / "broken.json").write_bytes(damage(FORMAT_1.read_bytes()))
    tracker = settled("corsvm")
    with pytest.raises(ValueError, match=f"broken.json.*{cause}"):
        tracker.load_target(path)
    assert is_on(tracker.update(frame(START)), START)


def test_an_editor_may_save_the_file_its_own_way(tmp_path):
    text = json.dumps(json.loads(FORMAT_1.read_bytes()), indent=4, sort_keys=True).replace("\n", "\r\n")
    (tmp_path / "target").write_bytes(text.encode("utf-8-sig"))
    assert finds(loaded(tmp_path / "target"), frame(FAR), FAR)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda tracker: pickle.loads(pickle.dumps(tracker))])
@pytest.mark.parametrize("frames_lost", [0, 7])
def test_a_duplicate_goes_on_exactly_as_the_original(algorithm, duplicate, frames_lost):
    tracker = settled(algorithm)
    for image in [frame(START), *[frame()] * frames_lost]:
        tracker.locate(image)
    other, later = duplicate(tracker), [frame()] * 5 + [frame(FAR)] * 30
    track = [other.update(image) for image in later]
    assert track == [tracker.update(image) for image in later]
    assert is_on(track[-1], FAR)
