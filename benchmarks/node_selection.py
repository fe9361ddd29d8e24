"""Selections on old frames of labelled clips: python benchmarks/node_selection.py SEQUENCES [--width 1920]

The clips are played at 30 Hz. A try is right if the box, once caught up, overlaps the label by over 0.3. Beside it is
what a track that had been running since the same frame achieves, and what the same box does on the newest frame.
"""

import argparse
import itertools
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

from ocst_ros import Box, Tracker
from ocst_ros.evaluation.sequences import load_sequences
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.track_manager import TrackManager
from ocst_ros.warm_up import use_one_thread, warm_up

AGES = 9, 30, 60  # frames
NEWEST = 64
PERIOD = 10**9 // 30


def outcome(box: Box, lost: bool, label: Box) -> str:
    return "lost" if lost else "right" if box.overlap(label) > 0.3 else "wrong"


def running_since(first: int, frames: list[np.ndarray], labels: list[Box], then: range) -> str:
    tracker = Tracker()
    seen = tracker.init(frames[then.start], labels[first])
    for index in then[1:]:
        seen = tracker.update(frames[index])
    return outcome(seen.box, seen.lost, labels[NEWEST])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path)
    parser.add_argument("--width", type=int, help="enlarge the frames to this, at 16:9")
    parser.add_argument("--every", type=int, default=1, help="take one clip in this many")
    options = parser.parse_args()
    use_one_thread()
    warm_up()
    counts, costs, upkeep = defaultdict(Counter), defaultdict(list), []
    for sequence in load_sequences(options.sequences)[:: options.every]:
        frames = [record.bgr() for record in itertools.islice(sequence.recording, NEWEST + 1)]
        labels = np.array(sequence.labels[: NEWEST + 1], float)
        if np.isnan(labels[[NEWEST, *(NEWEST - age for age in AGES)]]).any():
            continue
        if options.width:
            size = options.width, options.width * 9 // 16
            labels *= np.tile(np.divide(size, frames[0].shape[1::-1]), 2)
            frames = [cv2.resize(frame, size) for frame in frames]
        boxes, manager = [Box(*label) for label in labels.tolist()], TrackManager(Tracker(), NodeSettings())
        manager.has_operator = True
        for index, frame in enumerate(frames):
            manager.see(frame, (index + 1) * PERIOD, has_detector=False)
            began = time.thread_time()
            manager.learn()
        upkeep.append(1000 * (time.thread_time() - began))
        for age in AGES:
            first, began = NEWEST - age, time.thread_time()
            manager.start(boxes[first], (first + 1) * PERIOD)
            costs[age].append(1000 * (time.thread_time() - began))
            counts[age, "caught up"][outcome(manager.report.box, manager.report.lost, boxes[NEWEST])] += 1
            counts[age, "running since"][running_since(first, frames, boxes, range(first, NEWEST + 1))] += 1
            counts[age, "on the newest"][running_since(first, frames, boxes, range(NEWEST, NEWEST + 1))] += 1
    for (age, way), count in counts.items():
        cost = f"; median {statistics.median(costs[age]):.0f} ms of CPU" if way == "caught up" else ""
        print(
            f"{age / 30:.1f} s old, {way:14} right {count['right']}, lost {count['lost']}, wrong {count['wrong']}{cost}"
        )
    print(f"keeping the frames costs {statistics.median(upkeep):.2f} ms a frame, after the box is published")


if __name__ == "__main__":
    main()
