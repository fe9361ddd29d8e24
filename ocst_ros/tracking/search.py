"""Finding a frame's candidates: where to look, with which model, and what each box that is found is worth."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ocst_ros.box import Box
from ocst_ros.camera.alignment import Similarity
from ocst_ros.features.backdrop import backdrop
from ocst_ros.features.sampling import Picture
from ocst_ros.tracking.appearance import Appearance
from ocst_ros.tracking.cues import Cues, Situation, gather
from ocst_ros.tracking.distractors import Distractors
from ocst_ros.tracking.history import FRAME_TIME, Average, Tracklet
from ocst_ros.tracking.judge import Judge
from ocst_ros.tracking.memory import Memory
from ocst_ros.tracking.proposal import Proposal, check_drift, propose, reframed, unsqueezed
from ocst_ros.tracking.sweep import Sweep

SAME_PLACE = 0.7  # sizes of the box, within which a candidate continues a tracklet
PROMISING_PRESENCE = 0.11  # of a candidate that is worth following into the next frame
SIZE_PULL = 0.15  # towards the target's own size, so that a candidate cannot shrink or grow until it fits something
HASTY_TIME = 1.0  # seconds; most losses end this soon, and a longer one sweeps on every other frame
CHECK_INTERVAL = 8 * FRAME_TIME  # between the checks of a held track by frozen models, each of which costs half a frame

Evidence = Callable[[Box, bool], float]
"""What is known from elsewhere of a box, and whether it is a rival: a term for the logit of its presence."""


class Step(NamedTuple):
    """A frame, and what has happened since the one before."""

    number: int
    picture: Picture
    camera: Similarity
    seconds: float
    time: float  # since the first
    situation: Situation
    evidence: Evidence

    def is_due(self, interval: float, phase: float) -> bool:
        """For work that is done once in each interval, this share of the way through it."""
        return (self.time / interval - phase) // 1 != ((self.time - self.seconds) / interval - phase) // 1


class Candidate(NamedTuple):
    proposal: Proposal
    tracklet: Tracklet
    cues: Cues
    is_rival: bool  # it is judged as a find, and not as the next step of a track
    logit: float

    @property
    def presence(self) -> float:
        return (1 + math.tanh(self.logit / 2)) / 2

    def with_evidence(self, evidence: float) -> "Candidate":
        return self._replace(logit=self.logit + evidence)


class Search:
    def __init__(self, memory: Memory, judge: Judge) -> None:
        self._memory, self.judge = memory, judge
        self.distractors = Distractors(memory.live)
        self.candidates: list[Candidate] = []  # of the previous frame, best first
        self._sweep: Sweep | None = None
        self._looks_at_home = 0

    def restart_sweep(self) -> None:
        self._sweep = None

    def follow(self, step: Step, is_held: bool, correction: Box | None) -> Candidate:
        """The candidate that continues the track. `correction` moves its box, as UNIT, to a detector's."""
        memory, picture, expected = self._memory, step.picture, step.situation.homes[0]
        last = self.candidates[0].proposal if is_held and self.candidates else None
        proposal = propose(memory.live, picture, expected, last, step.seconds)
        has_matcher = memory.live.settings.use_matcher
        if correction:
            proposal = reframed(proposal, picture, proposal.box.part(correction))
        elif has_matcher and step.is_due(CHECK_INTERVAL, 0.45):  # on another frame than the drift check
            frozen = memory.first if step.time // CHECK_INTERVAL % 2 else memory.trusted
            proposal = unsqueezed(proposal, frozen, picture)
        tracklet = self._extended(step, proposal, expected)
        if has_matcher and (step.is_due(CHECK_INTERVAL, 0.1) or (not is_held and step.number % 2)):
            tracklet = tracklet._replace(drift_check=check_drift(memory.trusted, picture, proposal.box).opinion)
        return self._judged(step, proposal, tracklet, is_rival=False)

    def recover(self, step: Step) -> Iterator[Candidate]:
        """For a lost target, at most two: the last frame's best, and in turn an expected place or somewhere new."""
        if self.candidates and self.candidates[0].presence > PROMISING_PRESENCE:
            model, box = self.candidates[0].proposal.model, step.camera.carry(self.candidates[0].proposal.box)
            box = box.resized_towards(model.template.box_around(box.centre, step.picture), SIZE_PULL)
            yield (again := self.examine(step, model, box))
            taken = again.proposal.box
            if step.number % 2 and all(home.separation(taken) > SAME_PLACE for home in step.situation.homes):
                yield self._examine_home(step)
                return
        else:
            yield self._examine_home(step)
            taken = None
        if step.situation.seconds_lost < HASTY_TIME or step.number % 2 == 0:
            yield from self.sweep(step, avoid=taken)

    def _examine_home(self, step: Step) -> Candidate:
        """Each expected place with each model in turn."""
        homes, models = step.situation.homes, self._memory.models
        home, model = homes[self._looks_at_home % len(homes)], models[self._looks_at_home // len(homes) % len(models)]
        self._looks_at_home += 1
        return self.examine(step, model, model.template.box_around(home.centre, step.picture))

    def sweep(self, step: Step, avoid: Box | None = None) -> Iterator[Candidate]:
        """What the sweep's next step finds, if anything."""
        self._sweep = self._sweep or Sweep(self._memory, step.picture, step.situation.homes[0])
        model, peaks = self._sweep.step(step.picture)
        peak = next((peak for peak in peaks if not avoid or avoid.separation(peak.box) > SAME_PLACE), None)
        if peak:
            found = self.examine(step, model, peak.box)
            if not avoid or avoid.separation(found.proposal.box) > SAME_PLACE:
                yield found

    def examine(self, step: Step, model: Appearance, place: Box, is_exact: bool = False) -> Candidate:
        """The best box near a place where the target was not just seen, or that very box."""
        proposal = propose(model, step.picture, place.confined(step.picture.width, step.picture.height))
        proposal = reframed(proposal, step.picture, place) if is_exact else proposal
        check = proposal.opinion
        if model is self._memory.live and check.heat > 0:  # it may have learned what the track was lost on
            check = check_drift(self._memory.trusted, step.picture, proposal.box).opinion
        tracklet = self._extended(step, proposal)._replace(drift_check=check)
        return self._judged(step, proposal, tracklet, is_rival=True)

    def afresh(self, step: Step, place: Box, is_exact: bool = False) -> Candidate:
        """By the trusted model, with no history and no distractors, as if the target were expected there."""
        step = step._replace(situation=step.situation._replace(homes=[place]))
        return Search(self._memory, self.judge).examine(step, self._memory.trusted, place, is_exact)

    def _extended(self, step: Step, proposal: Proposal, *expected: Box) -> Tracklet:
        box, scores = proposal.box, proposal.scores
        for earlier in (candidate.tracklet for candidate in self.candidates):
            guesses = *expected, step.camera.carry(earlier.box), earlier.box
            if any(guess.separation(box) < SAME_PLACE for guess in guesses):
                return earlier.extended(box, scores, step.seconds)
        is_first = step.number == 1  # the first box was given, which is as good as a long history
        return Tracklet(box, Average(scores, float(is_first)), proposal.opinion, self.distractors.nearness(box))

    def _judged(self, step: Step, proposal: Proposal, tracklet: Tracklet, is_rival: bool) -> Candidate:
        tracklet = tracklet.surrounded_by(backdrop(step.picture, proposal.box), step.seconds)
        cues = gather(proposal, tracklet, step.situation, self.distractors)
        evidence = step.evidence(proposal.box, is_rival)
        if cues.in_view < 1 - 1e-9:  # it may have left since a detector saw it
            evidence = min(evidence, 0)
        return Candidate(proposal, tracklet, cues, is_rival, self.judge.logit(cues, is_rival) + evidence)
