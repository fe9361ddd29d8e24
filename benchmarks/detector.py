"""Tracking with and without a detector, as a Markdown table: python benchmarks/detector.py FOLDER

FOLDER holds clips that have a video and MOTChallenge's gt.txt, in which each person is the target in turn, or clips
with one target, as `ocst evaluate` takes. The node's TrackManager gets the frames as JPEG, at 25 a second.

The detector is simulated from the labels. It looks at every fifth frame and answers four frames later. Its boxes are
off by 4% of their size, and it misses one in ten, as well as anyone who is at least half hidden.

A person is followed from the first frame that shows nine tenths of them until 50 frames after their last, if 40 frames
show that much. The AUC is over the frames that show more than half. A wrong box overlaps the target by under 0.1, and
a swapped one also overlaps someone else by over 0.3. Each target weighs the same.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread

use_one_thread()

import argparse
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

from ocst_ros import Box, Tracker
from ocst_ros.evaluation.metrics import WRONG_OVERLAP, Run, success_curve
from ocst_ros.evaluation.sequences import frames_in, load_sequences
from ocst_ros.evaluation.tables import share_cell, table
from ocst_ros.frame import as_frame
from ocst_ros.io.recordings import Recording
from ocst_ros.io.ros_messages import SECOND
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.track_manager import TrackManager

PERIOD = SECOND // 25
DETECTOR_STRIDE, DETECTOR_LAG, BOX_NOISE, MISS_RATE, SCORES = 5, 4, 0.04, 0.1, (0.6, 0.95)
WHOLE, VISIBLE, SWAP_OVERLAP = 0.9, 0.5, 0.3
FEWEST_WHOLE_FRAMES, FRAMES_AFTER, MOST_FRAMES = 40, 50, 800
MODES = {"alone": False, "with the detector": True}

People = dict[int, Box]  # in one frame, by their numbers


def labelled_clips(root: Path, only: list[str]) -> Iterator[tuple[str, Recording, list[People]]]:
    crowds = sorted(root.glob("*/gt.txt"))
    for file in crowds:
        if not only or file.parent.name in only:
            rows = np.loadtxt(file, delimiter=",", usecols=range(6), ndmin=2)
            frames: list[People] = [{} for _ in range(int(rows[:, 0].max()))]
            for frame, person, *box in sorted(rows.tolist()):
                frames[int(frame) - 1][int(person)] = Box(*box).moved(-1, -1)
            yield file.parent.name, frames_in(file.parent), frames[:MOST_FRAMES]
    for clip in () if crowds else load_sequences(root, only):
        labels = clip.labels[:MOST_FRAMES].tolist()
        yield clip.name, clip.recording, [{} if np.isnan(label[0]) else {1: Box(*label)} for label in labels]


def shares_shown(people: People, width: int, height: int) -> dict[int, float]:
    """What the frame's edges and the worst occluder leave of each. Whoever stands lower in the picture is in front."""

    def shown(box: Box) -> float:
        in_front = [other for other in people.values() if other.y + other.height > box.y + box.height]
        hidden = max((other.moved(-box.x, -box.y).clipped(*box[2:]).area for other in in_front), default=0)
        return (box.clipped(width, height).area - hidden) / box.area

    return {person: shown(box) for person, box in people.items()}


def stamp_at(number: int) -> int:
    return SECOND + number * PERIOD


def detections(number: int, boxes: np.ndarray, random: np.random.Generator) -> SimpleNamespace:
    """The fields of a Detection2DArray that the manager reads, so that no ROS is needed."""
    new, found = SimpleNamespace, []
    for row in random.normal(boxes, BOX_NOISE * boxes[:, [2, 3, 2, 3]]).tolist():
        box, hypothesis = Box(*row), new(class_id="person", score=random.uniform(*SCORES))
        centre = new(position=new(x=box.centre[0], y=box.centre[1]), theta=0.0)
        bbox = new(center=centre, size_x=box.width, size_y=box.height)
        found.append(new(id="", bbox=bbox, results=[new(hypothesis=hypothesis)]))
    sec, nanosec = divmod(stamp_at(number), SECOND)
    return new(header=new(stamp=new(sec=sec, nanosec=nanosec)), detections=found)


class Clip:
    def __init__(self, recording: Recording, people: list[People]) -> None:
        height, width = next(iter(recording)).bgr().shape[:2]
        self._people, self._shown = people, [shares_shown(each, width, height) for each in people]
        self._jpegs = [cv2.imencode(".jpg", record.bgr())[1] for _, record in zip(people, recording, strict=False)]
        self._answers = dict(self._detect())  # by the frame after which each arrives

    def targets(self) -> Iterator[tuple[int, range]]:
        """Each person who is followed, and through which frames."""
        for person in sorted({person for people in self._people for person in people}):
            shares = np.array([shown.get(person, 0) for shown in self._shown])
            if np.sum(shares > WHOLE) >= FEWEST_WHOLE_FRAMES:
                last = np.flatnonzero(shares > 0).max() + FRAMES_AFTER
                yield person, range(len(self._jpegs))[np.argmax(shares > WHOLE) : last + 1]

    def score(self, person: int, span: range, has_detector: bool) -> tuple[float, float, float]:
        """The AUC, and the shares of wrong and of swapped boxes."""
        boxes, labels = np.full((2, len(span), 4), np.nan)
        wrong = swapped = 0
        for number, box in zip(span, self._follow(person, span, has_detector), strict=True):
            people = self._people[number]
            if self._shown[number].get(person, 0) > VISIBLE:
                labels[number - span.start] = people[person]
            if box:
                boxes[number - span.start] = box
                if person not in people or box.overlap(people[person]) < WRONG_OVERLAP:
                    wrong += 1
                    swapped += any(box.overlap(other) > SWAP_OVERLAP for other in people.values())
        return success_curve([Run(boxes, labels, np.empty(0))]).mean(), wrong / len(span), swapped / len(span)

    def _detect(self) -> Iterator[tuple[int, SimpleNamespace]]:
        random, last = np.random.default_rng(0), max(max(people, default=0) for people in self._people)
        for number in range(0, len(self._people), DETECTOR_STRIDE):
            is_missed, shown = random.random(last) <= MISS_RATE, self._shown[number]
            noticed = [person for person in shown if shown[person] > VISIBLE and not is_missed[person - 1]]
            boxes = np.reshape([self._people[number][person] for person in noticed], (-1, 4))
            yield number + DETECTOR_LAG, detections(number, boxes, random)

    def _follow(self, person: int, span: range, has_detector: bool) -> Iterator[Box | None]:
        settings = NodeSettings(initial_box=self._people[span.start][person])
        manager = TrackManager(Tracker(), settings, warn=lambda _: None)
        for number in span:
            frame = as_frame(cv2.imdecode(self._jpegs[number], cv2.IMREAD_COLOR))
            report = manager.see(frame, stamp_at(number), has_detector)
            yield None if report.lost else report.box
            if has_detector and number in self._answers:
                manager.take_detections(self._answers[number])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="measure only these clips")
    parser.add_argument("--each", action="store_true", help="also print a row for each target")
    options = parser.parse_args()
    results = {}
    for name, recording, people in labelled_clips(options.folder, options.only):
        clip = Clip(recording, people)
        for person, span in clip.targets():
            results[f"{name} {person}"] = [clip.score(person, span, has_detector) for has_detector in MODES.values()]
    if not results:
        raise SystemExit(f"no chosen clip in {options.folder} shows a target whole in {FEWEST_WHOLE_FRAMES} frames")
    together = {f"all {len(results)}": np.mean(list(results.values()), axis=0)}
    rows = [
        [target, mode, *map(share_cell, figures)]
        for target, scores in (results | together if options.each else together).items()
        for mode, figures in zip(MODES, scores, strict=True)
    ]
    print(table(["target", "tracked", "AUC", "wrong box", "swapped"], rows, text_columns=2))


if __name__ == "__main__":
    main()
