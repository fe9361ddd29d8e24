"""Bags, videos and folders of images behind one interface. All are read as streams, and may be read again."""

import functools
import itertools
import os
import statistics
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ocst_ros.files import natural_key
from ocst_ros.io.bags.reader import Bag, DamagedRecording, Message, is_bag
from ocst_ros.io.bags.storage import Topic
from ocst_ros.io.bags.video import decoded
from ocst_ros.io.recorded_image import IMAGE_SUFFIXES, RecordedImage
from ocst_ros.io.ros_messages import IMAGE_TYPES, VIDEO_TYPES, stamp_of
from ocst_ros.io.video_reader import frame_rates, open_video, read_video, stated_frames

DEFAULT_FRAME_RATE = 30.0


class Recording(ABC):
    """Iterate over it for its images. One that is cut off gives what it can and then raises DamagedRecording.

    `topic` is the image topic and `topics` are all the topics, in a bag. `frame_count` is None if it is not known,
    and for a video only an estimate.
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
    if not (path.is_dir() or path.is_file()):
        raise ValueError(f"{path} is a pipe or a device, which cannot be read twice; save the recording to a file")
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
        # A video stream beside a camera's images is a lossy copy of them.
        types = IMAGE_TYPES if topic is None and self.topics_of(*IMAGE_TYPES) else IMAGE_TYPES + VIDEO_TYPES
        self.topic: str = self.choose_topic(types, topic, "--topic")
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
        numbers, messages = itertools.count(), self._bag.messages({self.topic, *topics})
        for event in decoded(messages, self.topic) if self.topics[self.topic].type in VIDEO_TYPES else messages:
            if event.topic == self.topic:
                source = None if event.message.data is None else event.message
                yield RecordedImage(next(numbers), stamp_of(event.message), event.recorded, source)
            else:
                yield event


class Video(Recording):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        if not path.stat().st_size:
            raise ValueError(f"{path} is empty")
        container, stream = open_video(path)
        with container:
            self._frame_rate = next((rate for rate in frame_rates(stream) if 0 < rate <= 1000), DEFAULT_FRAME_RATE)
            seconds = (container.duration or 0) / 1e6
            self.frame_count = stated_frames(stream) or round(seconds * self._frame_rate) or None

    @property
    def frame_rate(self) -> float:
        return self._frame_rate

    def __iter__(self) -> Iterator[RecordedImage]:
        return read_video(self.path, self._frame_rate)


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
