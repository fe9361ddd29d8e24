"""Bags, videos and folders of images behind one interface. All are read as streams, and may be read again."""

import functools
import itertools
import math
import os
import statistics
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ocst_ros.frame import Frame, as_frame
from ocst_ros.io.bags.reader import Bag, DamagedRecording, Message, is_bag
from ocst_ros.io.bags.storage import Topic
from ocst_ros.io.files import natural_key
from ocst_ros.io.images import decode_file, displayable, read_bgr, read_image
from ocst_ros.io.stamps import stamp_of
from ocst_ros.io.type_names import IMAGE_TYPES

DEFAULT_FRAME_RATE = 30.0
_CAMERA_SUFFIXES = (".jpg", ".jpeg", ".png")
IMAGE_SUFFIXES = (*_CAMERA_SUFFIXES, ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp")


class RecordedImage(NamedTuple):
    """One image, decoded only when asked; that raises ValueError if it is malformed.

    `number` counts from 0. Times are in nanoseconds: `stamp` is the image's own and `recorded` the recorder's.
    `source` is a decoded array, an image file, or the bag's message.
    """

    number: int
    stamp: int
    recorded: int
    source: Any

    @property
    def message(self) -> Any:
        """The Image or CompressedImage, as a `rosbags` object, or None outside a bag."""
        return None if isinstance(self.source, (np.ndarray, Path)) else self.source

    def frame(self) -> Frame:
        """For the tracker."""
        return as_frame(self.array()) if self.message is None else read_image(self.source)

    def array(self) -> np.ndarray:
        """As OpenCV would give it: a file keeps its depth, and stays grey if it is."""
        if isinstance(self.source, Path):
            return _read_image_file(self.source)
        return self.source if self.message is None else read_bgr(self.source)

    def bgr(self) -> np.ndarray:
        """As a new uint8 BGR array, to draw on."""
        return displayable(self.array()) if self.message is None else read_bgr(self.source)


class Recording(ABC):
    """Iterate over it for its images. One that is cut off gives what it can and then raises DamagedRecording.

    `topic` is the image topic and `topics` are all the topics, in a bag. `frame_count` is None if it is not known.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topic: str | None = None
        self.topics: dict[str, Topic] = {}
        self.frame_count: int | None = None

    @property
    @abstractmethod
    def frame_rate(self) -> float: ...

    @abstractmethod
    def __iter__(self) -> Iterator[RecordedImage]: ...

    def events(self, topics: Collection[str]) -> Iterator[RecordedImage | Message]:
        """The images and the messages on these other topics, in the order in which they were recorded."""
        return iter(self)

    def topics_of(self, *types: str) -> list[str]:
        """Those that have one of these types and are not empty."""
        return sorted(name for name, topic in self.topics.items() if topic.type in types and topic.messages != 0)

    def choose_topic(self, types: tuple[str, ...], asked: str | None, option: str) -> str:
        """The topic asked for, or the only one of these types; otherwise a ValueError that lists them."""
        offered, kind = self.topics_of(*types), types[0].rpartition("/")[2]
        matching = [name for name in offered if asked is None or name.strip("/") == asked.strip().strip("/")]
        if len(matching) == 1:
            return matching[0]
        if not offered:
            others = f"; its topics are {', '.join(sorted(self.topics))}" if self.topics else ""
            raise ValueError(f"{self.path} has no {kind} messages{others}")
        problem = f"several {kind} topics" if asked is None else f"no {kind} messages on {asked}"
        raise ValueError(f"{self.path} has {problem}; choose with {option} from {', '.join(offered)}")


def open_recording(path: Path | str, topic: str | None = None, frame_rate: float | None = None) -> Recording:
    """Raises ValueError or OSError, naming the cause, if `path` is no recording.

    `frame_rate` spaces the stamps of a folder's images, which have none of their own.
    """
    path = Path(path)
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if frame_rate is not None and not 0.01 <= frame_rate <= 1000:
        raise ValueError(f"the frame rate is {frame_rate:g}, but must be from 0.01 to 1000")
    bag = is_bag(path)
    if topic is not None and not bag:
        raise ValueError(f"{path} is not a bag, so it has no topic {topic}")
    if path.is_dir() and not bag:
        return ImageFolder(path, frame_rate or DEFAULT_FRAME_RATE)
    if frame_rate is not None:
        raise ValueError(f"{path} has stamps of its own; a frame rate is only for a folder of images")
    return BagRecording(path, topic) if bag else Video(path)


class BagRecording(Recording):
    def __init__(self, path: Path, topic: str | None) -> None:
        super().__init__(path)
        self._bag = Bag(path)
        self.topics = self._bag.topics
        self.topic: str = self.choose_topic(IMAGE_TYPES, topic, "--topic")
        self.frame_count = self.topics[self.topic].messages

    @functools.cached_property
    def frame_rate(self) -> float:
        """Estimated from the first second or so, as a bag does not state it."""
        times = []
        with suppress(DamagedRecording):
            for record in itertools.islice(self, 31):
                times.append(record.stamp or record.recorded)
        gaps = [later - earlier for earlier, later in itertools.pairwise(times) if later > earlier]
        return min(max(1e9 / statistics.median(gaps), 0.1), 1000) if gaps else DEFAULT_FRAME_RATE

    def __iter__(self) -> Iterator[RecordedImage]:
        return (event for event in self.events(()) if isinstance(event, RecordedImage))

    def events(self, topics: Collection[str]) -> Iterator[RecordedImage | Message]:
        numbers = itertools.count()
        for event in self._bag.messages({self.topic, *topics}):
            if event.topic == self.topic:
                yield RecordedImage(next(numbers), stamp_of(event.message), event.recorded, event.message)
            else:
                yield event


class Video(Recording):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with _capture(path) as capture:
            rate, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
            # FFmpeg would show a text file as a video of a terminal.
            if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == int.from_bytes(b"ansi", "little"):
                raise ValueError(f"{path} is not a bag, and not a video that OpenCV can read")
        self._frame_rate = rate if 0 < rate <= 1000 else DEFAULT_FRAME_RATE
        self.frame_count = int(count) if 0 < count < math.inf else None

    @property
    def frame_rate(self) -> float:
        return self._frame_rate

    def __iter__(self) -> Iterator[RecordedImage]:
        number, stamp, period = 0, -1, round(1e9 / self.frame_rate)
        with _capture(self.path) as capture:
            while (image := capture.read()[1]) is not None:
                stated = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                # Raw streams have no times, and OpenCV 4.5 gives 0 for a video's last few frames.
                stamp = stated if stated > stamp else stamp + period
                yield RecordedImage(number, max(stamp, 0), max(stamp, 0), image)
                number += 1
        if number == 0:
            raise DamagedRecording(f"{self.path} has no frame that OpenCV can read")
        # The stated count is often an estimate from the duration, so only a shortfall in time proves a cut.
        promised = self.frame_count or 0
        if number < promised and promised * period - (stamp + period) > 5e8:
            raise DamagedRecording(f"{self.path} cannot be read to its end: its header promises {promised} frames")


@contextmanager
def _capture(path: Path) -> Iterator[cv2.VideoCapture]:
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        yield capture
    finally:
        capture.release()


class ImageFolder(Recording):
    def __init__(self, path: Path, frame_rate: float) -> None:
        super().__init__(path)
        self._frame_rate = frame_rate
        self._folder, self._names = path, _image_names(path)
        if not self._names and (path / "img").is_dir():
            self._folder, self._names = path / "img", _image_names(path / "img")
        if not self._names:
            raise ValueError(f"the folder {path} holds no images ({', '.join(IMAGE_SUFFIXES)}) and is not a bag")
        self.frame_count = len(self._names)

    @property
    def frame_rate(self) -> float:
        return self._frame_rate

    def __iter__(self) -> Iterator[RecordedImage]:
        for number, name in enumerate(self._names):
            stamp = round(number * 1e9 / self._frame_rate)
            yield RecordedImage(number, stamp, stamp, self._folder / name)


def _image_names(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.name.lower().endswith(IMAGE_SUFFIXES)]
    return sorted((name for name in names if not name.startswith(".")), key=natural_key)


def _read_image_file(path: Path) -> np.ndarray:
    try:
        if path.suffix.lower() in _CAMERA_SUFFIXES:
            return decode_file(path.read_bytes())
        image = cv2.imread(str(path), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    except (ValueError, OSError, cv2.error) as error:
        raise ValueError(f"{path}: {error}") from None
    if image is None:
        raise ValueError(f"{path}: OpenCV cannot decode it")
    return image
