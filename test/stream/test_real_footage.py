"""Bad stamps and late ROIs on real footage, from the folder named by OCST_SEQUENCES."""

import itertools
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from ocst_ros import Box, Tracker
from ocst_ros.evaluation.sequences import load_sequences
from ocst_ros.io.ros_messages import SECOND
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.track_manager import TrackManager

SEQUENCES = os.environ.get("OCST_SEQUENCES")
pytestmark = pytest.mark.skipif(not SEQUENCES, reason="OCST_SEQUENCES names no folder of labelled sequences")


def stamp(index):
    return 5000 * SECOND + index * SECOND // 30


@pytest.mark.parametrize(
    ("stamps", "lag"),
    [
        (lambda index: stamp(index) - 3600 * SECOND * (index >= 60), None),
        (lambda index: SECOND if index == 60 else stamp(index), None),
        (stamp, 6),
        (stamp, 9),
    ],
    ids=["back an hour", "one frame at 1 s", "ROIs 6 frames late", "ROIs 9 frames late"],
)
def test_the_first_track_keeps_the_walker(stamps, lag):
    (sequence,) = load_sequences(Path(SEQUENCES), ["David3"])
    truth = [Box(*label) for label in sequence.labels]
    manager, overlaps = TrackManager(Tracker(), NodeSettings(initial_box=truth[0])), []
    for index, record in enumerate(itertools.islice(sequence.recording, 79)):
        report = manager.see(record.frame(), stamps(index))
        overlaps += [] if report.lost else [report.box.overlap(truth[index])]
        if lag and index >= lag:
            x, y, width, height = truth[index - lag]
            manager.take_roi(SimpleNamespace(x_offset=x, y_offset=y, width=width, height=height))
    assert report.track_id == 1 and len(overlaps) > 65 and min(overlaps) > 0.1
