"""One target's track: the state machine that holds it, loses it and takes it up again."""

import math
from typing import NamedTuple

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.learning.ranking import FIRST_FRAMES
from ocst_ros.settings import Settings
from ocst_ros.tracking.appearance import CLOSE, WIDE, Appearance, Candidate
from ocst_ros.tracking.audit import Audit
from ocst_ros.tracking.memory import Memory
from ocst_ros.tracking.motion import Motion
from ocst_ros.tracking.search import AT_SIGHT_FAR, Search, match_needed
from ocst_ros.tracking.surroundings import Surroundings

LEAST_MATCH = 0.58
HEALTHY_STRENGTH = 0.7
JERK_LEAD = 0.05
SCENERY_CLAIM = 0.6  # it takes less to refuse a candidate than for an audit to end a track
LEAST_IN_VIEW_TO_LEARN = 0.55


class Observation(NamedTuple):
    """What one frame showed. While `lost`, the box is only the best guess."""

    box: Box
    confidence: float
    lost: bool


class Track:
    def __init__(self, settings: Settings, picture: Picture, box: Box) -> None:
        self._settings = settings
        self._live = Appearance(settings, picture, box)
        self._memory = Memory(self._live)
        self._motion = Motion(box)
        self._surroundings = Surroundings()
        self._frame = self._last_lesson = self._refused_frame = 0
        self._state: Audit | Search = Audit(self._memory, self._surroundings, 0)  # held, or lost
        self._lesson: tuple[Picture, Candidate] | None = None
        confidence = self._live.first_confidence
        self.first_observation = Observation(box, confidence, confidence < settings.lost_threshold)

    @property
    def box(self) -> Box:
        return self._motion.box

    def locate(self, picture: Picture) -> Observation:
        self._frame += 1
        best, is_held = self._look(picture)
        is_held = is_held and self._frame != self._refused_frame
        if is_held:
            self._hold(best)
            self._lesson = picture, best
        else:
            self._motion.coast(picture)
            if not isinstance(self._state, Search):
                self._state = Search(self._live, self._memory)
        return Observation(best.box, best.confidence, not is_held)

    def _look(self, picture: Picture) -> tuple[Candidate, bool]:
        """The best candidate, and whether it is the target."""
        if not self._settings.redetect:
            best = self._live.examine(picture, self._live.search_near(picture, self._motion.expected))
            return best, best.confidence >= self._settings.lost_threshold
        self._surroundings.follow_lookalikes(self._live, picture, self.box)
        if isinstance(self._state, Audit):
            return self._follow(picture, self._state)
        best, is_verified = self._state.step(picture, self._motion.expected, self._surroundings.lookalikes)
        return best, is_verified and not self._surroundings.is_scenery(picture, best.box, SCENERY_CLAIM)

    def _follow(self, picture: Picture, audit: Audit) -> tuple[Candidate, bool]:
        live = self._live
        best = live.examine(picture, live.search_near(picture, self._motion.expected, self._surroundings.lookalikes))
        is_held = best.is_possible and best.match >= LEAST_MATCH + live.caution
        if (not is_held or live.strength(best.peak) < HEALTHY_STRENGTH) and (other := self._after_jerk(picture, best)):
            return other, True
        if not is_held:
            return best, False
        if audited := audit.check(picture, best, self._frame):
            return audited, True
        self._go_back_to(self._memory.trusted)  # the live model has been learning scenery
        self._motion = Motion(self._live.box_around(best.box.centre, picture))
        return self._live.judge(picture, best.peak, best.box), False

    def _after_jerk(self, picture: Picture, near: Candidate) -> Candidate | None:
        """A clearly better candidate beyond the search radius, where a jerk of the camera would have put it."""
        live, expected, avoid = self._live, self._motion.expected, self._surroundings.lookalikes
        peak = live.search(picture, expected, WIDE, avoid).sharpest()
        if peak.prominence <= near.peak.prominence or peak.box.overlap(near.box) > 0.5:
            return None
        other = live.examine(picture, live.search_near(picture, peak.box, avoid))
        is_better = other.match > max(near.match + JERK_LEAD, match_needed(other, expected))
        return other if is_better and other.is_possible else None

    def _hold(self, target: Candidate) -> None:
        is_unbroken = isinstance(self._state, Audit) and target.model is self._live
        if not is_unbroken:
            self._go_back_to(target.model)
            self._live.usual.relax()
            self._state = Audit(self._memory, self._surroundings, self._frame)
        if is_unbroken and self._settings.predict_motion:
            self._motion.move_to(target.box)
        else:
            self._motion = Motion(target.box)

    def _go_back_to(self, model: Appearance) -> None:
        if model in (self._memory.first, self._memory.trusted):
            self._memory.restart_from(model, self._frame)
        if model is not self._live:
            self._live = model.copy()

    def learn(self) -> None:
        if not self._lesson:
            return
        (picture, target), self._lesson = self._lesson, None
        settings, live = self._settings, self._live
        live.accept(picture, target)
        if target.confidence < settings.update_threshold or target.in_view < LEAST_IN_VIEW_TO_LEARN:
            return
        live.confidence.learn(target.verdict)
        if self._frame < FIRST_FRAMES or self._frame - self._last_lesson >= settings.learn_interval:
            live.learn(picture, target, self._frame)
            self._last_lesson = self._frame
        if settings.redetect and live.strength(target.peak) >= HEALTHY_STRENGTH:
            self._surroundings.survey_if_due(live, picture, target.box, self._frame)

    def lose(self, for_next_frame: bool = False) -> None:
        """With `for_next_frame`, that frame is reported lost even if the target is verified in it."""
        self._motion, self._state = Motion(self.box), Search(self._live, self._memory)
        if for_next_frame:
            self._refused_frame = self._frame + 1

    def reacquire(self, picture: Picture, box: Box) -> bool:
        for model in (self._live, self._memory.trusted, self._memory.first):
            for guess in (box, model.box_around(box.centre, picture)):  # a detector may frame it differently
                peak = model.search(picture, guess, CLOSE, self._surroundings.lookalikes).nearest()
                candidate = model.judge(picture, peak, peak.box.confined(picture.width, picture.height))
                if candidate.is_possible and candidate.match >= AT_SIGHT_FAR:
                    self.lose()
                    self._hold(candidate)
                    return True
        return False

    def rescale(self, wider: float, taller: float) -> None:
        """The frames have a new size."""
        (x, y), larger = self.box.centre, math.sqrt(wider * taller)
        self._motion = Motion(self.box.scaled(larger, larger).centred_on((x * wider, y * taller)))
        self._surroundings = Surroundings()
        self._renew_state()

    def configure(self, settings: Settings) -> None:
        def changed(model: Appearance) -> Appearance:
            if not settings.has_same_models(self._settings):
                return model.relearned(settings)
            model.settings = settings
            return model

        self._live = changed(self._live)
        self._memory.replace(changed)
        self._settings = settings
        self._renew_state()

    def _renew_state(self) -> None:
        """Both states hold on to models and to places in the frame."""
        if isinstance(self._state, Search):
            self.lose()
        else:
            self._state = Audit(self._memory, self._surroundings, self._frame)
