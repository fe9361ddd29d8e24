"""Everything that a detector sees, followed from one of its frames to the next by motion, look and id."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ocst_ros.box import Box
from ocst_ros.camera.alignment import Similarity
from ocst_ros.features.sampling import Picture

LIFETIME = 2.5  # seconds without a detection, after which an object's place is unknown
MOST_OBJECTS = 100
JITTER = 0.1  # of a detector's boxes, in sizes of the box
WANDER, UNKNOWN_SPEED = 0.4, 2.0  # sizes a second: off a known course, and of an object that was seen once
STOPS = 0.15  # the weight of its standing still, against its keeping its course
SIZE_CHANGE = 0.2  # the deviation of a side's logarithm
SAME_LOOK, LOOK_CHANGE = 10.0, 7.0  # grey levels: that noise explains, and that make a match 32 times less likely
NEWCOMER = 0.003  # for each detection, the likelihood that it is of a new object; a perfect match has about 30
SAME_ID = 1000.0  # how much likelier a match is if the detector's own tracker says so
LEAST_MATCH, SURE = 0.2, 0.75  # probabilities: that is worth keeping, and that is acted on
ROUNDS = 5  # of belief propagation, which settles in a few
RATE = 0.5  # at which the velocity and the look follow


@dataclass(eq=False)
class DetectedObject:
    """`is_target` and `is_other` are probabilities. What they leave of 1 is that nothing is known."""

    box: Box
    look: np.ndarray
    time: float
    track_id: str
    velocity: complex | None = None  # over the scenery, in pixels a second
    is_target: float = 0.0
    is_other: float = 0.0
    examined: float = -math.inf  # when it was last compared with a lost target

    def expected(self, time: float) -> Box:
        step = (self.velocity or 0j) * (time - self.time)
        return self.box.moved(step.real, step.imag)


def _as_array(boxes: Iterable[Box]) -> np.ndarray:
    return np.fromiter(itertools.chain.from_iterable(boxes), float).reshape(-1, 4)  # np.array is slow on named tuples


def looks(picture: Picture, boxes: Sequence[Box]) -> np.ndarray:
    """For each box, the colours of its middle in a few bands, with chroma counting double."""
    patches = picture.sample(_as_array(box.scaled(0.5, 0.85) for box in boxes), 6, 2)
    return (patches.transpose(1, 2, 3, 0) * (1, 2, 2)).reshape(len(boxes), -1)


def joint_probabilities(odds: np.ndarray) -> np.ndarray:
    """[object, detection], given that neither is used twice, by belief propagation. `odds` are against no match."""
    free = np.ones_like(odds)  # that no other object takes the detection
    for _ in range(ROUNDS):
        weighed = odds * free
        claims = odds / np.maximum(1 + weighed.sum(1, keepdims=True) - weighed, 1)
        free = 1 / np.maximum(1 + claims.sum(0) - claims, 1)
    return odds * free / (1 + (odds * free).sum(1, keepdims=True))


class Objects:
    def __init__(self) -> None:
        self.known: list[DetectedObject] = []

    def follow(self, camera: Similarity) -> None:
        for each in self.known:
            each.box = camera.carry(each.box)

    def update(
        self, picture: Picture, time: float, boxes: Sequence[Box], track_ids: Sequence[str], tracked: Box | None
    ) -> None:
        """Take in one frame's detections. Objects that could be mistaken for each other share their identities.

        `tracked` is where the track has the target, which is a second place to expect it.
        """
        self.known = [each for each in self.known if time - each.time < LIFETIME][-MOST_OBJECTS:]
        if tracked and not any(each.is_target > LEAST_MATCH for each in self.known):
            just_before = math.nextafter(time, -math.inf)  # since it has not been detected
            self.known.append(DetectedObject(tracked, looks(picture, [tracked])[0], just_before, "", is_target=1.0))
        if not boxes:
            return
        found = [
            DetectedObject(box, look, time, track_id)
            for box, look, track_id in zip(boxes, looks(picture, boxes), track_ids, strict=True)
        ]
        pairs: dict[int, int] = {}
        if self.known:
            matches = joint_probabilities(self._likelihoods(found, time, tracked) / (NEWCOMER * len(found)))
            matches *= matches > LEAST_MATCH  # or small doubts would add up
            for row, column in np.argwhere(matches)[np.argsort(-matches[matches > 0])].tolist():
                if row not in pairs and column not in pairs.values():
                    pairs[row] = column
                    _continue(self.known[row], found[column])
            self._share_identities(found, matches, pairs)
        self.known = [each for row, each in enumerate(self.known) if row not in pairs] + found

    def _share_identities(self, found: Sequence[DetectedObject], matches: np.ndarray, pairs: dict[int, int]) -> None:
        """A detection is as likely the target as its matches are. An object that it hides may be the one it took."""
        identities = np.array([(each.is_target, each.is_other) for each in self.known])
        inherited = matches.T @ identities / np.maximum(matches.sum(0), SURE)[:, None]
        rows, claims = list(pairs), matches[:, list(pairs.values())]
        left = identities + claims @ identities[rows] - claims.sum(1, keepdims=True) * identities
        for each, identity in zip([*found, *self.known], [*inherited.tolist(), *left.tolist()], strict=True):
            each.is_target, each.is_other = identity

    def _likelihoods(self, found: Sequence[DetectedObject], time: float, tracked: Box | None) -> np.ndarray:
        boxes = _as_array(each.box for each in found)
        strays = [(UNKNOWN_SPEED if each.velocity is None else WANDER) * (time - each.time) for each in self.known]
        likelihoods = _fits(_as_array(each.expected(time) for each in self.known), np.array(strays), boxes)
        likelihoods += STOPS * _fits(_as_array(each.box for each in self.known), np.array(strays), boxes)
        if tracked:
            shares = np.array([each.is_target for each in self.known])[:, None]
            likelihoods += shares * _fits(np.array([tracked]), np.array([JITTER]), boxes)
        old_looks, new_looks = (np.array([each.look for each in group]) for group in (self.known, found))
        changes = np.abs(old_looks[:, None] - new_looks).mean(-1)
        likelihoods *= (1 + np.maximum(changes - SAME_LOOK, 0) / LOOK_CHANGE) ** -5
        old_ids, new_ids = (np.array([each.track_id for each in group]) for group in (self.known, found))
        # Another id says less than the same one, because trackers also renumber what they have lost sight of.
        by_id = np.where(old_ids[:, None] == new_ids, SAME_ID, SAME_ID**-0.5)
        return likelihoods * np.where((old_ids[:, None] != "") & (new_ids != ""), by_id, 1)


def _fits(expected: np.ndarray, strays: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """[expected, box]: a likelihood with heavy tails, since things turn, stop and are half hidden."""
    expected, spread = expected[:, None], np.square(JITTER + strays)[:, None]
    moves = boxes[:, :2] - expected[..., :2] + (boxes[:, 2:] - expected[..., 2:]) / 2
    growths = np.square(np.log(boxes[:, 2:] / expected[..., 2:]) / SIZE_CHANGE).sum(-1)
    return (1 + (np.square(moves).sum(-1) / expected[..., 2:].prod(-1) / spread + growths) / 6) ** -3 / spread


def _continue(old: DetectedObject, new: DetectedObject) -> None:
    new.look, new.examined, new.velocity = old.look + RATE * (new.look - old.look), old.examined, old.velocity
    if new.time - old.time > 1e-3:
        velocity = (complex(*new.box.centre) - complex(*old.box.centre)) / (new.time - old.time)
        new.velocity = velocity if old.velocity is None else old.velocity + RATE * (velocity - old.velocity)
