"""Labelled sequences on disk, and a tracker's run through one."""

import re
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ocst_ros.box import Box
from ocst_ros.evaluation.contenders import Contender
from ocst_ros.evaluation.metrics import Run
from ocst_ros.io.files import natural_order
from ocst_ros.io.labels import read_labels
from ocst_ros.io.recordings import IMAGE_SUFFIXES, Recording, open_recording

_LABEL_FILE = re.compile(r"groundtruth(_rect)?(\.(?P<target>\d+))?\.(txt|csv)", re.IGNORECASE)
_VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov", ".webm", ".mpg")


class LabelledSequence(NamedTuple):
    name: str
    recording: Recording
    labels: np.ndarray
    label_file: Path

    def check_length(self, frames: int) -> None:
        if frames != len(self.labels):
            raise ValueError(
                f"{self.recording.path} has {frames} frames, but {self.label_file} has {len(self.labels)} labels"
            )


def label_files(root: Path) -> dict[str, Path]:
    """By the name of their sequence. `root` is one sequence's folder, or a folder of those."""
    if not root.is_dir():
        raise ValueError(f"{root} is not a folder" if root.exists() else f"{root} does not exist")
    found = dict(_label_files_in(root, root.resolve().name))
    for folder in () if found else natural_order(filter(Path.is_dir, root.iterdir())):
        found.update(_label_files_in(folder, folder.name))
    if not found:
        raise ValueError(f"no sequences in {root}: neither it nor a folder in it has a groundtruth_rect.txt")
    return found


def load_sequences(root: Path, only: Collection[str] = (), origin: int = 1) -> list[LabelledSequence]:
    """All of them, or those named, checked before any tracker spends time on them."""
    files = label_files(root)
    if unknown := [name for name in only if name not in files]:
        raise ValueError(f"{root} has no sequence {', '.join(unknown)}; it has {', '.join(files)}")
    sequences = []
    for name, file in files.items():
        if not only or name in only:
            sequence = LabelledSequence(name, _frames_in(file.parent), read_labels(file, origin), file)
            if np.isnan(sequence.labels).all():
                raise ValueError(f"{file} never shows the target")
            if sequence.recording.frame_count != len(sequence.labels):  # A video's header may only estimate it.
                sequence.check_length(sum(1 for _ in sequence.recording))
            sequences.append(sequence)
    return sequences


def run(contender: Contender, sequence: LabelledSequence, on_frame: Callable[[int], None] = lambda _: None) -> Run:
    """Start on the first frame that has a label, and never restart. `on_frame` is told each frame's number."""
    labels = sequence.labels
    first = int(np.argmax(~np.isnan(labels[:, 0])))
    boxes, seconds, frames = np.full_like(labels, np.nan), [], 0
    for record in sequence.recording:
        frames += 1
        on_frame(record.number)
        if not first <= record.number < len(labels):
            continue
        image = record.bgr() if contender.needs_bgr else record.array()
        if record.number == first:
            try:
                step = contender.start(image, Box(*labels[first].tolist()))
            except ValueError as error:
                raise ValueError(f"{sequence.label_file}: {error}") from None
            boxes[first] = labels[first]
            continue
        began = time.perf_counter()
        box = step(image)
        seconds.append(time.perf_counter() - began)
        if box is not None:
            boxes[record.number] = box
    sequence.check_length(frames)
    return Run(boxes[first:], labels[first:], np.array(seconds), first)


def _label_files_in(folder: Path, name: str) -> Iterator[tuple[str, Path]]:
    """OTB numbers the files of a clip with two targets, groundtruth_rect.1.txt and so on, and leaves one empty.

    Of several files for one target the last wins, which is groundtruth_rect.txt if it is there.
    """
    for path in natural_order(folder.iterdir()):
        match = _LABEL_FILE.fullmatch(path.name)
        if match and (not match["target"] or path.stat().st_size):
            yield name + (f"-{match['target']}" if match["target"] else ""), path


def _frames_in(folder: Path) -> Recording:
    entries = natural_order(path for path in folder.iterdir() if not path.name.startswith("."))
    for path in entries:
        if path.name.lower() in ("img", "color") and path.is_dir():
            return open_recording(path)
    videos = [path for path in entries if path.suffix.lower() in _VIDEO_SUFFIXES]
    named = [path for path in videos if path.stem.lower() == "video"]
    if named or (len(videos) == 1 and not any(path.suffix.lower() in IMAGE_SUFFIXES for path in entries)):
        return open_recording((named or videos)[0])
    return open_recording(folder)
