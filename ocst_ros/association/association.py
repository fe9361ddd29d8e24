"""What a detector's late boxes say about one track: whether it is on the target, and how far off it is.

Evidence is added to the logit of a box's presence.
"""

import math
from collections.abc import Callable, Sequence

from ocst_ros.association.objects import LEAST_MATCH, LIFETIME, SURE, DetectedObject, Objects
from ocst_ros.association.past import Past, PastFrame
from ocst_ros.box import UNIT, Box
from ocst_ros.camera.alignment import Similarity
from ocst_ros.features.sampling import Picture

FOR_TARGET, AGAINST_OTHER = 3.0, 7.0  # enough to keep a target that has changed; and to lose the surest track
DOUBT = 0.05  # that is left about any identity
FOR_MISS, MOST_FOR_MISSES = 1.2, 3.0  # bounded, so that a sure track outlasts a detector's blind spot
ON_OBJECT, WHOLE = 0.3, 0.5  # overlaps: of a box that is on an object, and of one that frames all of it
CLEAR_LEAD = 0.7  # of a logit, by which the judge tells apart two objects that were confused
MOST_LIKENESS = 4.85  # two objects that are this like the target differ only by noise
SAME_FRAMING = 0.7  # an overlap; a detector's own jitter explains less
SAME_BOX = 0.92  # an overlap above which a correction is not worth its time
GAIN = 0.6  # the share of a correction that is taken; a detector's boxes jitter more than the track's
MOST_TRIES = 2  # objects that are compared with a lost target for one message
MOST_HEIRS = 3  # objects that share the target's identity and are still worth comparing


class Association:
    """`correction` takes the track's box, as UNIT, to where the last detection says that it should be."""

    def __init__(self) -> None:
        self._objects, self._past = Objects(), Past()
        self._framing, self._is_whole = UNIT, False  # the target's box, with the detector's as UNIT
        self._detected, self._evidence, self._misses = -math.inf, 0.0, 0
        self.correction: Box | None = None

    @property
    def _is_detecting(self) -> bool:
        """A detector that has fallen silent says nothing."""
        return 0 <= self._past.now - self._detected < LIFETIME

    @property
    def is_astray(self) -> bool:
        """Whether the track was on another object, or the target elsewhere."""
        return self._evidence < -MOST_FOR_MISSES

    def note(self, time: float, camera: Similarity, box: Box | None) -> None:
        """What the track made of a frame."""
        if self.correction and box:  # or detections that are still on their way would ask for it again
            self._past.correct(self.correction, since=self._detected)
        self._past.add(PastFrame(time, camera, box))
        self.correction = None
        if not self._is_detecting:
            self.forget_objects()
        elif box is None:  # whatever is found next has not been compared
            self._evidence = 0.0

    def forget_objects(self) -> None:
        self._objects.known, self._detected, self._evidence, self._misses = [], -math.inf, 0.0, 0

    def take(
        self,
        picture: Picture,
        time: float,
        boxes: Sequence[Box],
        track_ids: Sequence[str],
        likeness: Callable[[Box], float],
    ) -> bool:
        """The detections of the frame at `time`. Those of a frame before the track, or out of order, are dropped."""
        then = self._past.at(time)
        if then is None or time < self._detected:
            return False
        self._objects.follow(self._past.camera(self._detected, time))
        # A track that was lost in between has no more to say of who is who than any other find.
        tracked = then.box.whole(self._framing) if then.box and self._past.is_held(self._detected, time) else None
        self._objects.update(picture, time, boxes, track_ids, tracked)
        self._detected = time
        self._tell_apart(likeness)
        if then.box:
            self._compare(then.box)
        return True

    def evidence(self, box: Box, is_rival: bool) -> float:
        """For a box in the newest frame. The track itself was compared on the detector's frame, which is more exact."""
        if not is_rival:
            return self._evidence
        found = self._object_under(box, self._past.now) if self._objects.known else None
        has_others = any(each.is_other > SURE for each in self._objects.known)
        if found and (found.time == self._detected or not has_others):
            return self.evidence_for(found)
        if not (self._is_whole and self._is_detecting):
            return 0.0
        # Among others it may be one that has changed course, so it must wait for the next detection.
        return -AGAINST_OTHER if has_others else -MOST_FOR_MISSES

    def evidence_for(self, found: DetectedObject) -> float:
        """The more objects there are, the less it says that one seems to be the target, or that nothing is known."""
        heirs = self._seen_heirs()
        if len(heirs) > 1 and found in heirs:
            return -AGAINST_OTHER  # they have parted, and could not be told apart
        others = sum(each.is_other for each in self._objects.known)
        leaning = math.log((found.is_target + DOUBT) / (found.is_other + DOUBT)) / math.log(1 + 1 / DOUBT)
        weight = FOR_TARGET * self._is_whole / (1 + others) if leaning > 0 else AGAINST_OTHER
        return weight * leaning - math.log(max(len(self._seen_last()), 1)) * (1 - found.is_target - found.is_other)

    def resumed(self, evidence: float) -> None:
        self._evidence, self._misses, self.correction = max(evidence, 0), 0, None

    def suspects(self) -> list[DetectedObject]:
        """Which of the last detections may be the lost target: the likeliest, and then each of the rest in turn."""
        if (then := self._past.at(self._detected)) and then.box and not self.is_astray:
            return []  # it was lost after that frame, and would be again
        found = [each for each in self._seen_last() if each.is_other < SURE]
        last = self._past.last_box or UNIT
        found.sort(key=lambda each: (each.is_target < 1 - SURE, each.examined, last.separation(each.box)))
        for each in found[:MOST_TRIES]:
            each.examined = self._detected
        return found[:MOST_TRIES]

    def target_box(self, found: DetectedObject) -> Box:
        return found.box.part(self._framing)

    def _tell_apart(self, likeness: Callable[[Box], float]) -> None:
        """Among objects that share the target's identity, give it to the one that is clearly likest, if any."""
        if not 1 < len(heirs := self._seen_heirs()) <= MOST_HEIRS:
            return
        scores = [min(likeness(self.target_box(each)), MOST_LIKENESS) for each in heirs]
        if (best := max(scores)) - sorted(scores)[-2] > CLEAR_LEAD:
            for each, own in zip(heirs, scores, strict=True):
                each.is_target, each.is_other = float(own == best), float(own != best)

    def _compare(self, box: Box) -> None:
        own = self._object_under(box, self._detected)
        own = own if own and own.time == self._detected else None
        if not self._is_whole:
            self._find_framing(own or self._object_around(box), box)
        elif any(each is not own and each.is_target > SURE for each in self._seen_last()):
            self._evidence = -AGAINST_OTHER  # the target is elsewhere
        elif own is None:
            self._evidence, self._misses = -min(FOR_MISS * self._misses, MOST_FOR_MISSES), self._misses + 1
        elif own.is_other > LEAST_MATCH:
            self._evidence = self.evidence_for(own)
        else:
            wanted = self.target_box(own).within(box)
            if wanted.overlap(UNIT) < SAME_BOX:
                self.correction = UNIT.moved_towards(wanted, GAIN).resized_towards(wanted, GAIN)
            self._confirm(own)

    def _find_framing(self, own: DetectedObject | None, box: Box) -> None:
        """A part, such as a head, moves within the detector's box, which can then neither correct nor vouch for it."""
        if own is None or own.is_other > LEAST_MATCH:
            self._mark_others(box.whole(self._framing))
            return
        framing = box.within(own.box)
        self._framing = UNIT if framing.overlap(UNIT) > SAME_FRAMING else framing
        self._is_whole = framing.overlap(UNIT) > WHOLE
        self._confirm(own)

    def _confirm(self, own: DetectedObject) -> None:
        for each in self._objects.known:
            each.is_target = 0.0
        self._mark_others(own.box)
        own.is_target, own.is_other = 1.0, 0.0
        self._evidence, self._misses = self.evidence_for(own), 0

    def _mark_others(self, target: Box) -> None:
        """What is detected beside the target is not it. A box on top of it may be a second detection of it."""
        for each in self._seen_last():
            if each.box.overlap(target) < ON_OBJECT and each.is_target < 1 - SURE:
                each.is_target, each.is_other = 0.0, 1.0

    def _seen_last(self) -> list[DetectedObject]:
        return [each for each in self._objects.known if each.time == self._detected]

    def _seen_heirs(self) -> list[DetectedObject]:
        return [each for each in self._seen_last() if each.is_target > LEAST_MATCH]

    def _object_under(self, box: Box, time: float) -> DetectedObject | None:
        box = self._past.camera(self._detected, time).inverse.carry(box.whole(self._framing))
        overlaps = ((box.overlap(each.expected(time)), each) for each in self._objects.known)
        overlap, best = max(overlaps, key=lambda pair: pair[0] * (1 + pair[1].is_target), default=(0, None))
        return best if overlap > ON_OBJECT else None

    def _object_around(self, box: Box) -> DetectedObject | None:
        """The smallest of which the box may be a part."""
        around = [each for each in self._seen_last() if box.area < WHOLE * each.box.area and each.box.holds(box.centre)]
        return min(around, key=lambda each: each.box.area, default=None)
