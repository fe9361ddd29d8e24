"""The check on a track that seems healthy. A live model agrees with its own drift, so the memory is asked instead."""

import itertools

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.tracking.appearance import CLOSE, WIDE, Appearance, Candidate
from ocst_ros.tracking.memory import Memory
from ocst_ros.tracking.surroundings import Surroundings
from ocst_ros.tracking.sweep import Sweep

INTERVAL, WORRIED_INTERVAL = 8, 5  # frames
LOOK_INTERVAL = 15  # frames between searches elsewhere, which cost as much as a whole frame
SATISFIED_MATCH, WORRIED_MATCH = 0.73, 0.58
PATIENCE = 90  # frames of doubt that come to nothing, after which the target is taken to have changed
FIRST_MODEL_EVERY = 3  # audits, while the trusted model is satisfied
SCENERY_CLAIM = 0.72
PROMISING_STRENGTH = 0.55
ELSEWHERE_MATCH, ELSEWHERE_LEAD = 0.84, 0.25


class Audit:
    """Audits of one unbroken stretch of tracking."""

    def __init__(self, memory: Memory, surroundings: Surroundings, frame: int) -> None:
        self._memory, self._surroundings = memory, surroundings
        self._due, self._next_look, self._last_satisfied = frame + WORRIED_INTERVAL, frame, frame
        self._audits, self._looks = itertools.count(1), itertools.count()
        self._sweep: Sweep | None = None

    def check(self, picture: Picture, target: Candidate, frame: int) -> Candidate | None:
        """`target` if it may stand, the real target if that is elsewhere, or None if the box has slid onto scenery."""
        if frame < self._due:
            return target
        memory, opinion = self._memory, _opinion(self._memory.trusted, picture, target.box)
        self._due = frame + (WORRIED_INTERVAL if opinion < WORRIED_MATCH else INTERVAL)
        if opinion > SATISFIED_MATCH:
            self._last_satisfied = frame
            memory.vouch_for(target.model, frame)
            # Each trusted model answers only to the one before it, so the chain itself can creep away.
            is_first_models_turn = next(self._audits) % FIRST_MODEL_EVERY == 0
            if not is_first_models_turn or _opinion(memory.first, picture, target.box) > WORRIED_MATCH:
                return target
        elif opinion < WORRIED_MATCH and self._surroundings.is_scenery(picture, target.box, SCENERY_CLAIM):
            return None
        elif frame - self._last_satisfied > PATIENCE:
            memory.restart_from(target.model.copy(), frame)
        if frame < self._next_look:
            return target
        self._next_look = frame + LOOK_INTERVAL
        return self._better_elsewhere(picture, target.box, is_doubted=opinion <= SATISFIED_MATCH) or target

    def _better_elsewhere(self, picture: Picture, box: Box, is_doubted: bool) -> Candidate | None:
        """In turn: around the box with the trusted model, the same with the first, and a step of a sweep."""
        memory, avoid, turn = self._memory, self._surroundings.lookalikes, next(self._looks) % 3
        if turn < 2:
            model = memory.trusted if is_doubted and turn == 0 else memory.first
            peak = model.search(picture, model.box_around(box.centre, picture), WIDE, avoid).sharpest()
        else:
            self._sweep = self._sweep or Sweep([(memory.trusted, 1), (memory.first, 1)], picture, box.centre)
            model, peak = self._sweep.step(picture, avoid)
        if model.strength(peak) < PROMISING_STRENGTH:
            return None
        other = model.examine(picture, model.search_near(picture, peak.box, avoid), after_gap=True)
        if other.match < ELSEWHERE_MATCH or not other.is_possible:
            return None
        opinion = max(_opinion(judge, picture, box) for judge in {model, memory.trusted if is_doubted else model})
        return other if other.match > opinion + ELSEWHERE_LEAD else None


def _opinion(model: Appearance, picture: Picture, box: Box) -> float:
    return model.judge(picture, model.search(picture, box, CLOSE).nearest(), box).match
