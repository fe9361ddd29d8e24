"""Labelled sequences on disk, and a tracker's run through one.

The frames are in img/ or color/, beside the labels, or in a video. Every frame needs a line of labels, so a clip that
is labelled in part needs lines of NaN for the rest.
"""

import re
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ocst_ros.box import Box
from ocst_ros.evaluation.adapters import Adapter, Step
from ocst_ros.evaluation.metrics import Run
from ocst_ros.files import natural_order
from ocst_ros.io.labels import absence_files, read_label_file
from ocst_ros.io.recorded_image import IMAGE_SUFFIXES
from ocst_ros.io.recordings import Recording, open_recording

_LABEL_FILE = re.compile(r"groundtruth(_rect)?(\.(?P<target>\d+))?\.(txt|csv)", re.IGNORECASE)
_VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov", ".webm", ".mpg", ".mpeg", ".m4v", ".ts", ".mts", ".wmv", ".h264")


class LabelledSequence(NamedTuple):
    """`span` are the frames to use, of which the first has a label. `stamps` are the labels' own, by frame."""

    name: str
    recording: Recording
    labels: np.ndarray
    label_file: Path
    span: range
    stamps: dict[int, float]

    @property
    def files(self) -> list[Path]:
        return [self.recording.path, self.label_file, *absence_files(self.label_file)]

    def check_length(self, frames: int) -> None:
        if frames != len(self.labels):
            raise ValueError(
                f"{self.recording.path} has {frames} frames, but {self.label_file} has {len(self.labels)} labels"
            )

    def images(self, as_bgr: bool) -> Iterator[tuple[int, np.ndarray]]:
        """Those of the span, with their numbers. An unusable one is left out if it has no label, and else refused."""
        frames = 0
        for record in self.recording:
            frames = record.number + record.length
            if record.number >= self.span.stop < len(self.labels):
                return
            if frames <= self.span.start or record.number >= self.span.stop:
                continue
            try:
                image = record.bgr() if as_bgr else record.array()
            except ValueError as error:
                if not np.isnan(self.labels[record.number : frames]).all():
                    raise ValueError(f"{self.name}, {record.name}: {error}") from None
            else:
                yield record.number, image
        self.check_length(frames)


def label_files(root: Path) -> dict[str, Path]:
    """By the name of their sequence. `root` is one sequence's folder, a folder of those, or of those, as in LaSOT."""
    if not root.is_dir():
        raise ValueError(f"{root} is not a folder" if root.exists() else f"{root} does not exist")
    found = dict(_label_files_in(root, root.resolve().name))
    for pattern in ("*", "*/*"):
        for folder in () if found else natural_order(filter(Path.is_dir, root.glob(pattern))):
            for name, file in dict(_label_files_in(folder, folder.name)).items():
                if found.setdefault(name, file) != file:
                    raise ValueError(f"two sequences are called {name}: {found[name]} and {file}")
    if not found:
        raise ValueError(f"no sequences in {root}: neither it nor a folder in it has a groundtruth_rect.txt")
    return found


def load_sequences(
    root: Path, only: Collection[str] = (), origin: int = 1, start: int = 0, most_frames: int | None = None
) -> list[LabelledSequence]:
    """All of them, or those named, checked before any tracker spends time on them.

    Each begins at its first labelled frame from `start` on; with none, its span is empty.
    """
    files = label_files(root)
    if unknown := [name for name in only if name not in files]:
        raise ValueError(f"{root} has no sequence {', '.join(unknown)}; it has {', '.join(files)}")
    sequences = []
    for name, file in files.items():
        if not only or name in only:
            recording, (labels, stamps) = frames_in(file.parent), read_label_file(file, origin)
            labelled = np.flatnonzero(~np.isnan(labels[:, 0]))
            if not labelled.size:
                raise ValueError(f"{file} never shows the target")
            span = range(min(labelled[labelled >= start], default=len(labels)), len(labels))[:most_frames]
            sequence = LabelledSequence(name, recording, labels, file, span, stamps)
            if recording.frame_count != len(labels):  # A video's header may only estimate it.
                sequence.check_length(sum(record.length for record in recording))
            sequences.append(sequence)
    return sequences


def start_on(adapter: Adapter, sequence: LabelledSequence, image: np.ndarray, stamp: float | None = None) -> Step:
    try:
        return adapter.start(image, Box(*sequence.labels[sequence.span.start].tolist()), stamp)
    except ValueError as error:
        raise ValueError(f"{sequence.label_file}: {error}") from None


def run(adapter: Adapter, sequence: LabelledSequence, on_frame: Callable[[], None] = lambda: None) -> Run:
    """Start on the span's first frame, and never restart."""
    labels, images = sequence.labels[sequence.span], sequence.images(adapter.needs_bgr)
    boxes, seconds = np.full_like(labels, np.nan), np.full(len(labels) - 1, np.nan)
    first, image = next(images)
    step, boxes[0] = start_on(adapter, sequence, image, sequence.stamps.get(first)), labels[0]
    for number, image in images:
        on_frame()
        began = time.perf_counter()
        box = step(image, sequence.stamps.get(number))
        seconds[number - first - 1] = time.perf_counter() - began
        if box is not None:
            boxes[number - first] = box
    return Run(boxes, labels, seconds, first)


def _label_files_in(folder: Path, name: str) -> Iterator[tuple[str, Path]]:
    """OTB numbers the files of a clip with two targets, groundtruth_rect.1.txt and so on, and leaves one empty.

    Of several files for one target the last wins, which is groundtruth_rect.txt if it is there.
    """
    for path in natural_order(folder.iterdir()):
        match = _LABEL_FILE.fullmatch(path.name)
        if match and (not match["target"] or path.stat().st_size):
            yield name + (f"-{match['target']}" if match["target"] else ""), path


def frames_in(folder: Path) -> Recording:
    entries = natural_order(path for path in folder.iterdir() if not path.name.startswith("."))
    for path in entries:
        if path.name.lower() in ("img", "color") and path.is_dir():
            return open_recording(path)
    videos = [path for path in entries if path.suffix.lower() in _VIDEO_SUFFIXES]
    named = [path for path in videos if path.stem.lower() == "video"]
    if named or (len(videos) == 1 and not any(path.suffix.lower() in IMAGE_SUFFIXES for path in entries)):
        return open_recording((named or videos)[0])
    return open_recording(folder)
