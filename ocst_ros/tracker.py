"""The public tracker: checks what it is given, and hands it to the track."""

import math
import numbers
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ocst_ros.association.association import Association
from ocst_ros.box import Box, usable_box, usable_point
from ocst_ros.features.exposure import measure_levels
from ocst_ros.features.sampling import Levels, Picture
from ocst_ros.frame import Frame, as_frame
from ocst_ros.matcher.tap import box_at
from ocst_ros.saved_target import SavedTarget, read_target, write_target
from ocst_ros.settings import Settings
from ocst_ros.tracking.history import FRAME_TIME
from ocst_ros.tracking.track import Observation, State, Track

__all__ = ["Observation", "Tracker"]

_SAME_ASPECT = 0.01  # 854x480 is 16:9 too
_SHORTEST_STEP, _LONGEST_STEP = 0.002, 1.0  # seconds; outside these, stamps say nothing of how the target moved


class Tracker:
    """Follows one target. Every field of `Settings` is a keyword.

    A frame is an OpenCV image: BGR, BGRA or one channel; uint8, uint16 or float. A box is x, y, width, height.
    A stamp is the frame's time in seconds; without stamps, frames are taken to come 30 times a second.
    Bad input raises ValueError and changes nothing.
    """

    def __init__(self, **settings: object) -> None:
        self.settings = Settings().changed(**settings)
        self._track: Track | None = None
        self._frame_size, self._pixel_type, self._levels = (0, 0), "", Levels()
        self._stamp, self._time = math.nan, 0.0
        self._association, self._is_just_loaded = Association(), False

    def __getstate__(self) -> dict[str, object]:
        self.learn()  # which lets go of the last frame
        return vars(self)

    @property
    def has_target(self) -> bool:
        return self._track is not None

    def init(self, frame: np.ndarray | Frame, box: Iterable[float], stamp: float | None = None) -> Observation:
        """Start a new track on this box, clipped to the frame."""
        frame = as_frame(frame)
        target = usable_box(box, frame.width, frame.height)
        self._stamp = _checked_stamp(stamp)
        self._frame_size, self._pixel_type = (frame.width, frame.height), frame.pixel_type
        self._levels = measure_levels(frame, target)
        self._track = Track(self.settings, Picture(frame, self._levels), target)
        self._association, self._is_just_loaded = Association(), False
        return self._noted(self._track, self._track.first_observation, 0.0)

    def init_at(self, frame: np.ndarray | Frame, point: Iterable[float], stamp: float | None = None) -> Observation:
        """Start a new track on the object under this point: x, y."""
        frame = as_frame(frame)
        return self.init(frame, box_at(frame, usable_point(point, frame.width, frame.height)), stamp)

    def update(self, frame: np.ndarray | Frame, stamp: float | None = None) -> Observation:
        """Find the target in the next frame, and learn from it."""
        seen = self.locate(frame, stamp)
        self.learn()
        return seen

    def locate(self, frame: np.ndarray | Frame, stamp: float | None = None) -> Observation:
        """The first half of `update`, so that the box can be used sooner. Leave the frame unchanged until `learn`."""
        track, frame, stamp = self._required_track(), as_frame(frame), _checked_stamp(stamp)
        seconds, self._stamp = round(stamp - self._stamp, 4), stamp  # so that no box hangs on a stamp's last bits
        seconds = min(seconds, _LONGEST_STEP) if seconds >= _SHORTEST_STEP else FRAME_TIME
        picture, association = self._take(frame, track), self._association
        return self._noted(track, track.locate(picture, seconds, association.evidence, association.correction), seconds)

    def _required_track(self) -> Track:
        if self._track is None:
            raise RuntimeError("the tracker has no target: call init first")
        return self._track

    def _noted(self, track: Track, seen: Observation, seconds: float) -> Observation:
        self._time = self._time + seconds if math.isnan(self._stamp) else self._stamp
        self._association.note(self._time, track.camera_motion, None if track.state is State.LOST else seen.box)
        return seen

    def learn(self) -> None:
        """The second half of `update`."""
        if self._track:
            self._track.learn()

    def reacquire(self, frame: np.ndarray | Frame, box: Iterable[float]) -> bool:
        """Go on with the track at this box, if it is verified as the same target."""
        frame = as_frame(frame)
        candidate = usable_box(box, frame.width, frame.height)
        return self._track is not None and self._track.reacquire(self._take(frame, self._track), candidate)

    def take_detections(
        self,
        frame: np.ndarray | Frame,
        boxes: Iterable[Iterable[float]],
        stamp: float | None = None,
        track_ids: Sequence[str] = (),
    ) -> bool:
        """Weigh all that a detector found in a recent frame: the one with this stamp, or else the newest.

        True means that the lost track was resumed on that frame; then `update` with it and with the later ones.
        """
        frame, stamp = as_frame(frame), _checked_stamp(stamp)
        found = [usable_box(box, frame.width, frame.height) for box in boxes]
        if track_ids and len(track_ids) != len(found):
            raise ValueError(f"there are {len(found)} boxes but {len(track_ids)} track_ids")
        track, association = self._track, self._association
        if track is None or ((frame.width, frame.height), frame.pixel_type) != (self._frame_size, self._pixel_type):
            return False
        track.learn()
        picture, time = Picture(frame, self._levels), self._time if math.isnan(stamp) else stamp
        track_ids = track_ids or [""] * len(found)
        if not association.take(track.corrected(picture), time, found, track_ids, partial(track.likeness, picture)):
            return False
        if association.is_astray:
            track.lose()
        if track.state is not State.LOST:
            return False
        for suspect in association.suspects():
            if track.reacquire(picture, association.target_box(suspect), evidence := association.evidence_for(suspect)):
                association.resumed(evidence)
                return True
        return False

    def lose(self) -> None:
        """Treat the target as lost, as after a gap in the stream: it must be found and verified again."""
        self.learn()
        if self._track:
            self._track.lose()
            self._association.forget_objects()

    def reset(self) -> None:
        """Forget the target."""
        self._track = None

    def save_target(self, path: str | os.PathLike[str]) -> None:
        """Write pictures of the target to this file, in place of what is there."""
        write_target(Path(path), SavedTarget(self._required_track().snapshots, self._pixel_type, self._levels))

    def load_target(self, path: str | os.PathLike[str]) -> None:
        """Start a new track on a saved target, which is lost until it is found and verified."""
        snapshots, self._pixel_type, self._levels = read_target(Path(path))
        self._track, self._frame_size = Track.remembering(self.settings, snapshots), snapshots[-1].frame_size
        self._stamp, self._association, self._is_just_loaded = math.nan, Association(), True

    def configure(self, **changes: object) -> None:
        """Change settings, all or none of them. The target is kept."""
        self.settings = self.settings.changed(**changes)
        self.learn()
        if self._track:
            self._track.configure(self.settings)

    def _take(self, frame: Frame, track: Track) -> Picture:
        """Adapt to a camera that has changed its size or type of image, or that a loaded target has not met."""
        track.learn()
        size, is_same_type = (frame.width, frame.height), frame.pixel_type == self._pixel_type
        if size != self._frame_size or not is_same_type or self._is_just_loaded:
            wider, taller = frame.width / self._frame_size[0], frame.height / self._frame_size[1]
            if not is_same_type:
                x, y, width, height = track.box
                self._levels = measure_levels(frame, Box(x * wider, y * taller, width * wider, height * taller))
            self._frame_size, self._pixel_type, self._association = size, frame.pixel_type, Association()
            self._is_just_loaded = False
            track.adapt(Picture(frame, self._levels), wider, taller, keeps_light=is_same_type)
            if not math.isclose(wider, taller, rel_tol=_SAME_ASPECT):
                track.lose(for_next_frame=True)
        return Picture(frame, self._levels)


def _checked_stamp(stamp: float | None) -> float:
    """NaN for none."""
    if stamp is None:
        return math.nan
    if not isinstance(stamp, numbers.Real) or not math.isfinite(stamp):
        raise ValueError(f"stamp {stamp!r} is not a finite number of seconds")
    return float(stamp)
