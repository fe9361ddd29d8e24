"""One target's track: on each frame, the presence of the best candidate sets the state."""

import math
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from ocst_ros.box import Box
from ocst_ros.camera.alignment import Similarity
from ocst_ros.camera.compensation import Compensation
from ocst_ros.camera.overlay import Overlay
from ocst_ros.features.sampling import Picture
from ocst_ros.features.snapshot import Snapshot
from ocst_ros.settings import Settings
from ocst_ros.tracking.appearance import Appearance
from ocst_ros.tracking.crossing import Crossing
from ocst_ros.tracking.cues import SQUEEZED, Situation
from ocst_ros.tracking.history import FRAME_TIME
from ocst_ros.tracking.judge import Judge, shipped_judge
from ocst_ros.tracking.memory import Memory
from ocst_ros.tracking.motion import Motion
from ocst_ros.tracking.search import SAME_PLACE, Candidate, Evidence, Search, Step

LONG_AGO = 600.0  # seconds
LEAST_IN_VIEW = 0.65  # of a box. It lags behind a target that leaves the frame, so with less the target is nearly gone
LEAVING_TIME = 0.3  # seconds, in which the rest of it goes too

# The presence that it takes.
TO_KEEP = 0.5  # to go on: a lost track learns nothing, so a target that is changing is then gone for good
TO_BE_SURE = 0.81  # to take a track up again, since a search meets many look-alikes; and to stop looking for a rival
TO_TRUST = 0.955  # to freeze a copy of the model, unless the box is moving: scenery and covers do not
MOVING = 0.55  # the cue of that name, which a cover that slides past stays under


class State(Enum):
    HELD = "published"
    DOUBTED = "published, checked more often, and open to a rival"
    LOST = "looked for"


class Observation(NamedTuple):
    """What one frame showed. While `lost`, the box is only the best guess."""

    box: Box
    confidence: float
    lost: bool
    presence: float


def no_evidence(box: Box, is_rival: bool) -> float:
    return 0.0


class Track:
    def __init__(self, settings: Settings, picture: Picture, box: Box, judge: Judge | None = None) -> None:
        self._settings, self._camera = settings, Compensation(picture)
        picture = self._camera.corrected(picture)
        self._overlay, self._memory = Overlay(picture, box), Memory(Appearance(settings, picture, box))
        self.search = Search(self._memory, judge or shipped_judge(settings.use_matcher))
        self.state, self._motion, self._crossing = State.HELD, Motion(box), Crossing()
        self._frame, self._time, self._seconds_lost = 0, 0.0, 0.0
        self._last_seen = box, 0  # and on which frame
        self._refused_frame, self.camera_motion = 0, Similarity()
        self._lesson: tuple[Step, Candidate, bool] | None = None
        confidence = self._memory.live.first_confidence
        is_lost = confidence < settings.lost_threshold
        self.first_observation = Observation(box, confidence, is_lost, float(not is_lost))

    @classmethod
    def remembering(cls, settings: Settings, snapshots: Sequence[Snapshot]) -> "Track":
        """A track that has learned these views of its target, oldest first, and lost it long ago."""
        track = cls(settings, snapshots[-1].as_picture(), snapshots[-1].box)
        track._relearn(snapshots)
        # It may be anywhere or nowhere, so a find needs as much evidence as after the longest search.
        track._frame, track._seconds_lost = round(LONG_AGO / FRAME_TIME), LONG_AGO
        track.lose()
        return track

    @property
    def snapshots(self) -> list[Snapshot]:
        """Oldest first. While the target is not held, the live model may have learned what it was lost on."""
        return [model.snapshot for model in self._memory.models[self.state is not State.HELD :][::-1]]

    @property
    def box(self) -> Box:
        return self._motion.box

    def corrected(self, picture: Picture) -> Picture:
        return self._overlay.removed_from(self._camera.corrected(picture))

    def locate(
        self, picture: Picture, seconds: float, evidence: Evidence = no_evidence, correction: Box | None = None
    ) -> Observation:
        """The next frame, which comes `seconds` after the last. A detector may give `evidence` and a `correction`."""
        self._frame, self._time = self._frame + 1, self._time + seconds
        if first := self._overlay.watch(picture):
            self._relearn([first])
        camera = self._camera.update(picture)
        self.camera_motion = camera = camera if self._settings.predict_motion else Similarity()
        if self._camera.is_dazzled and self.state is not State.LOST:
            self._memory.live.baselines = ()  # what is burnt out cannot be undone, so nothing is usual any more
        self._motion.follow(camera)
        self._crossing.follow(camera, seconds)
        self.search.distractors.follow(camera)
        step = self._step(picture, camera, seconds, self._motion.expected(self._seconds_lost, seconds), evidence)
        ranked = sorted(self._candidates(step, correction), key=lambda each: (each[1], each[0].presence), reverse=True)
        self.search.candidates, (best, is_target) = [candidate for candidate, _ in ranked], ranked[0]
        if is_target:
            self._hold(step, best, is_corrected=bool(correction))
        else:
            self.state, self._seconds_lost = State.LOST, self._seconds_lost + seconds
        confidence = best.proposal.confidence
        is_lost = self.state is State.LOST or confidence < self._settings.lost_threshold
        return Observation(best.proposal.box, confidence, is_lost, best.presence)

    def _step(self, picture: Picture, camera: Similarity, seconds: float, expected: Box, evidence: Evidence) -> Step:
        picture, expected = self.corrected(picture), expected.confined(picture.width, picture.height)
        trusted = self._memory.trusted.template.box_around(expected.centre, picture)
        homes, departure = [expected], 0.0
        if self._seconds_lost:  # it may have stopped, been followed by the camera, or gone on
            for place in expected.centred_on(self._last_seen[0].centre), self._motion.on_course(self._seconds_lost):
                if all(home.separation(place) > SAME_PLACE / 2 for home in homes):
                    homes.append(place.confined(picture.width, picture.height))
            if self._last_seen[0].share_in_view(picture.width, picture.height) < 1 - 1e-9:
                ahead = self._motion.on_course(self._seconds_lost + LEAVING_TIME)
                departure = 1 - ahead.share_in_view(picture.width, picture.height)
        situation = Situation(homes, trusted, self._seconds_lost, self._camera.scene_change, departure)
        return Step(self._frame, picture, camera, seconds, self._time, situation, evidence)

    def _candidates(self, step: Step, correction: Box | None) -> Iterator[tuple[Candidate, bool]]:
        """Each with whether it may be the target. They cost time, so the first rival that may ends the search."""
        if self.state is State.LOST and self._settings.redetect:
            rivals = self.search.recover(step)
        else:
            own = self.search.follow(step, self.state is State.HELD, correction)
            if left := self._left_behind(step, own):
                yield left, True
                return
            yield own, (is_kept := self._is_target(own))
            if not is_kept or own.presence > TO_BE_SURE:
                self.search.restart_sweep()
            if not self._settings.redetect or (is_kept and (own.presence > TO_BE_SURE or step.number % 4)):
                return
            rivals = self.search.sweep(step, avoid=own.proposal.box)
        for rival in rivals:
            yield rival, (is_found := self._is_target(rival))
            if is_found:
                return

    def _left_behind(self, step: Step, own: Candidate) -> Candidate | None:
        """The target, if the track has gone off with someone who crossed it."""
        if own.presence < TO_TRUST:
            self._crossing.doubt()
        if not (self._settings.redetect and self._settings.use_matcher):
            return None
        left = self._crossing.left_behind(step, self.search, self._memory.trusted, own.proposal.box)
        if not (left and left.presence > TO_TRUST and self._is_target(left)):
            return None
        self._crossing = Crossing()
        self.search.distractors.move(left.proposal.box, own.proposal.box)
        return left

    def _is_target(self, candidate: Candidate) -> bool:
        """The one place that decides."""
        settings, box, (last_box, last_frame) = self._settings, candidate.proposal.box, self._last_seen
        reach = (settings.search_radius or math.inf) * max(self._frame - last_frame, 1) + max(box[2:]) / 8  # a cell
        if self._frame == self._refused_frame or math.dist(box.centre, last_box.centre) > reach:
            return False
        if not settings.redetect:
            return candidate.proposal.confidence >= settings.lost_threshold
        needed = TO_BE_SURE if candidate.is_rival else TO_KEEP
        return candidate.presence > needed and candidate.proposal.in_view > LEAST_IN_VIEW

    def _hold(self, step: Step, target: Candidate, is_corrected: bool = False) -> None:
        box = target.proposal.box
        if target.is_rival or self.state is State.LOST or not self._settings.predict_motion:
            self._motion = Motion(box)
            self.search.restart_sweep()
        elif is_corrected:  # which is no move of the target's
            self._motion.box = box
        else:
            self._motion.move_to(box, step.seconds)
        self._crossing.note(self._motion)
        self._memory.go_on_from(target.proposal.model)
        self._camera.settle()
        self.state = State.HELD if target.presence > TO_BE_SURE or not self._settings.redetect else State.DOUBTED
        self._seconds_lost, self._last_seen, self._lesson = 0.0, (box, self._frame), (step, target, is_corrected)

    def learn(self) -> None:
        if not self._lesson:
            return
        (step, target, is_corrected), self._lesson = self._lesson, None
        settings, proposal, live = self._settings, target.proposal, self._memory.live
        is_familiar = proposal.confidence >= settings.update_threshold
        # Eq. (6) would flag a changed target for good, so the pool also takes the views that the matcher vouches for.
        is_vouched_for = settings.use_matcher and target.presence > TO_KEEP and not self.first_observation.lost
        if is_familiar or is_vouched_for:
            live.confidence.learn(proposal.verdict)
        if is_familiar:
            growth = 1 if target.is_rival or is_corrected else proposal.box.area / step.situation.homes[0].area
            live.note(proposal.scores, growth, step.seconds)
            live.learn(step.picture, proposal.response.region, proposal.box, step.number, is_urgent=is_corrected)
            is_sound = target.presence > TO_TRUST or target.cues.moving > MOVING
            if settings.redetect and is_sound and live.shrinkage < SQUEEZED / 2:
                self._memory.vouch_for_live(step.number, step.seconds)
            if settings.redetect and self.state is State.HELD:
                self.search.distractors.survey_if_due(self._memory, step.picture, proposal.box, step.seconds)

    def lose(self, for_next_frame: bool = False) -> None:
        """With `for_next_frame`, that frame is reported lost even if the target is verified in it."""
        self.state, self._motion, self.search.candidates = State.LOST, Motion(self.box), []
        self._crossing = Crossing()
        self.search.restart_sweep()
        if for_next_frame:
            self._refused_frame = self._frame + 1

    def likeness(self, picture: Picture, box: Box) -> float:
        """The logit of this box's presence, by its looks alone."""
        return self.search.afresh(self._step(picture, Similarity(), FRAME_TIME, box, no_evidence), box).logit

    def reacquire(self, picture: Picture, box: Box, evidence: float = 0.0) -> bool:
        """With `evidence` for it, the box is taken to frame the target; any other is only a place to look."""
        step = self._step(picture, Similarity(), FRAME_TIME, self.box, lambda *_: evidence)
        for model in self._memory.models:
            candidate = self.search.examine(step, model, box, is_exact=evidence > 0)
            is_familiar = evidence > 0 or candidate.proposal.confidence >= self._settings.lost_threshold
            if candidate.presence > TO_BE_SURE and is_familiar and box.separation(candidate.proposal.box) < SAME_PLACE:
                self._camera.restart(picture)
                self._crossing = Crossing()
                self._hold(step, candidate, is_corrected=evidence > 0)
                self.search.candidates = [candidate]
                return True
        return False

    def adapt(self, picture: Picture, wider: float, taller: float, keeps_light: bool) -> None:
        """The frames have a new size or type."""
        (x, y), larger = self.box.centre, math.sqrt(wider * taller)
        self._motion = Motion(self.box.scaled(larger, larger).centred_on((x * wider, y * taller)))
        self._last_seen, self._crossing = (self.box, self._last_seen[1]), Crossing()
        self._camera.restart(picture, keeps_light)
        self._overlay.forget()
        self.search.distractors.follow(Similarity(larger))
        self.search.restart_sweep()

    def configure(self, settings: Settings) -> None:
        before, self._settings = self._settings, settings
        if not settings.has_same_models(before):
            models = self._memory.models
            self._relearn(self.snapshots)
            for new, old in zip(self._memory.models, models, strict=True):  # these know the camera's zoom and roll
                new.first_template, new.template = old.first_template, old.template
        self._memory.configure(settings)
        if settings.use_matcher != before.use_matcher:
            self.search = Search(self._memory, shipped_judge(settings.use_matcher))

    def _relearn(self, snapshots: Sequence[Snapshot]) -> None:
        self._memory = Memory.learned_from(snapshots, self._settings)
        self.search = Search(self._memory, self.search.judge)
