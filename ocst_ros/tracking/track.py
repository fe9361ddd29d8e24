"""One target's track: the state machine that holds it, loses it and takes it up again."""

from typing import NamedTuple

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.learning.ranking import FIRST_FRAMES
from ocst_ros.settings import Settings
from ocst_ros.tracking.appearance import Appearance, Candidate
from ocst_ros.tracking.lookalikes import find_lookalikes, follow_lookalikes
from ocst_ros.tracking.memory import Memory
from ocst_ros.tracking.motion import Motion
from ocst_ros.tracking.scenery import Scenery
from ocst_ros.tracking.search import FIND_FAR, Search, match_needed
from ocst_ros.tracking.sweep import WIDE

RELAX = 0.12
LOSE = 0.56
DOUBT = 0.7
INSIDE_LEARN = 0.55
STEADY = 0.75
AUDIT = 6
BACKOFF = 6
AUDIT_SOON = 3
WORRY = 0.6
CLAIM = 0.72
FIND_CLAIM = 0.65
LEARN = 0.0
SURVEY = 15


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
        self._scenery = Scenery()
        self._lookalikes: list[Box] = []
        self._search: Search | None = None  # set while lost
        self._lesson: tuple[Picture, Candidate] | None = None
        self._frame = self._next_audit = self._last_lesson = self._refused_frame = 0
        confidence = self._live.first_confidence
        self.first_observation = Observation(box, confidence, confidence < settings.lost_threshold)

    @property
    def box(self) -> Box:
        return self._motion.box

    def locate(self, picture: Picture) -> Observation:
        self._frame += 1
        self._lookalikes = follow_lookalikes(self._live, picture, self._lookalikes, self.box)
        if not self._settings.redetect:
            best = self._live.examine(picture, self._live.search_near(picture, self._motion.expected))
            is_held = best.confidence >= self._settings.lost_threshold
        elif self._search:
            best, is_held = self._search.step(picture, self._motion.expected, self._lookalikes)
            if is_held and self._scenery.claim(picture, best.box) > FIND_CLAIM:
                is_held = False
        else:
            best, is_held = self._follow(picture)
        is_held = is_held and self._frame != self._refused_frame
        if is_held:
            self._hold(best)
            self._lesson = picture, best
        else:
            self._motion.coast(picture)
            self._search = self._search or Search(self._live, self._memory)
        self.best = best
        return Observation(best.box, best.confidence, not is_held)

    def _follow(self, picture: Picture) -> tuple[Candidate, bool]:
        live, expected = self._live, self._motion.expected
        best = live.examine(picture, live.search_near(picture, expected, self._lookalikes))
        is_held = best.is_possible and best.match >= LOSE + live.usual.caution
        if (not is_held or live.strength(best.peak) < DOUBT) and (other := self._after_a_jerk(picture, best)):
            return other, True
        if is_held and self._frame >= self._next_audit:
            opinion = self._memory.opinion(picture, best, self._frame)
            self._next_audit = self._frame + (AUDIT if opinion > WORRY or self._memory.suspicions > 12 else AUDIT_SOON)
            self._next_audit += self._memory.suspicions // BACKOFF
            if opinion < WORRY and self._memory.suspicions <= 12 and self._scenery.claim(picture, best.box) > CLAIM:
                self._live = self._memory.trusted.copy()
                self._memory.restart_from(self._memory.trusted, self._frame)
                self._motion = Motion(self._live.box_around(best.box.centre, picture))
                return self._live.judge(picture, best.peak, best.box), False
            best = self._memory.audit(picture, best, opinion, self._lookalikes) or best
        if is_held and best.match < STEADY:  # a partly covered target would shrink the box to what shows
            steady = live.judge(picture, best.peak, expected.centred_on(best.box.centre))
            best = steady if steady.is_possible else best
        return best, is_held

    def _after_a_jerk(self, picture: Picture, near: Candidate) -> Candidate | None:
        """A clearly better candidate beyond the search radius, where a jerk of the camera would have put it."""
        live, expected = self._live, self._motion.expected
        peak = live.search(picture, expected, (WIDE, WIDE), self._lookalikes).sharpest()
        if peak.prominence <= near.peak.prominence or peak.box.overlap(near.box) > 0.5:
            return None
        other = live.examine(picture, live.search_near(picture, peak.box, self._lookalikes))
        return (
            other if other.is_possible and other.match > max(near.match + 0.05, match_needed(other, expected)) else None
        )

    def _hold(self, target: Candidate) -> None:
        has_jumped = self._search is not None or target.model is not self._live
        if target.model is not self._live:
            self._live = target.model.copy()
            if target.model in (self._memory.first, self._memory.trusted):
                self._memory.restart_from(target.model, self._frame)
        if self._search and RELAX:
            self._live.usual.spread = max(self._live.usual.spread, RELAX)
        if has_jumped or not self._settings.predict_motion:
            self._motion = Motion(target.box)
        else:
            self._motion.move_to(target.box)
        self._search = None

    def learn(self) -> None:
        if not self._lesson:
            return
        (picture, target), self._lesson = self._lesson, None
        settings, live = self._settings, self._live
        live.accept(picture, target)
        if target.confidence < settings.update_threshold or target.in_view < INSIDE_LEARN or target.match < LEARN:
            return
        live.confidence.learn(target.verdict)
        if self._frame < FIRST_FRAMES or self._frame - self._last_lesson >= settings.learn_interval:
            live.learn(picture, target, self._frame)
            self._last_lesson = self._frame
        if settings.redetect and self._frame % SURVEY == 1 and live.strength(target.peak) >= DOUBT:
            around = live.search(picture, target.box, (WIDE, WIDE), [target.box])
            self._lookalikes = find_lookalikes(live, picture, around)
            self._scenery.add(around.region)

    def lose(self, at_least_one_frame: bool = False) -> None:
        self._motion, self._search = Motion(self.box), Search(self._live, self._memory)
        if at_least_one_frame:
            self._refused_frame = self._frame + 1

    def reacquire(self, picture: Picture, box: Box) -> bool:
        self._lookalikes = follow_lookalikes(self._live, picture, self._lookalikes, self.box)
        for model in (self._live, self._memory.trusted, self._memory.first):
            for guess in (box, model.box_around(box.centre, picture)):  # a detector may frame it differently
                peak = model.search(picture, guess, (4, 4), self._lookalikes).nearest()
                candidate = model.judge(picture, peak, peak.box)
                if candidate.is_possible and candidate.match >= FIND_FAR:
                    self.lose()
                    self._hold(candidate)
                    return True
        return False

    def rescale(self, wider: float, taller: float) -> None:
        """The frames have a new size."""
        x, y, width, height = self.box
        larger = (wider * taller) ** 0.5
        self._motion = Motion(
            Box.around((x + width / 2) * wider, (y + height / 2) * taller, width * larger, height * larger)
        )
        self._lookalikes = []
        self._memory.forget_suspicion()
        if self._search:
            self.lose()

    def configure(self, settings: Settings) -> None:
        def changed(model: Appearance) -> Appearance:
            if not settings.has_same_models(self._settings):
                return model.relearned(settings)
            model.settings = settings
            return model

        self._live = changed(self._live)
        self._memory.replace(changed)
        self._settings = settings
        if self._search:
            self.lose()
