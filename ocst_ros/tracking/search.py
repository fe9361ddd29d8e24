"""Finding a frame's candidates: where to look, with which model, and what each box that is found is worth."""

from collections.abc import Iterator
from typing import NamedTuple

from ocst_ros.box import Box
from ocst_ros.camera.alignment import Similarity
from ocst_ros.features.sampling import Picture
from ocst_ros.tracking.appearance import Appearance
from ocst_ros.tracking.cues import Cues, Situation, gather
from ocst_ros.tracking.distractors import Distractors
from ocst_ros.tracking.history import Average, Tracklet
from ocst_ros.tracking.judge import Judge
from ocst_ros.tracking.memory import Memory
from ocst_ros.tracking.motion import carried
from ocst_ros.tracking.proposal import Proposal, check_drift, propose
from ocst_ros.tracking.sweep import Sweep

SAME_PLACE = 0.7  # sizes of the box, within which a candidate continues a tracklet
PROMISING_PRESENCE = 0.05  # of a candidate that is worth following into the next frame
PROMISING_STRENGTH = 0.3  # of a peak of the sweep that is worth the matcher's time
SIZE_PULL = 0.15  # towards the target's own size, so that a candidate cannot grow until it fits something
HASTY_TIME = 1.5  # seconds; most losses end this soon, and a longer one sweeps on every other frame
CHECK_EVERY = 8  # frames between drift checks; a doubted track gets them three times as often


class Step(NamedTuple):
    """A frame, and what has happened since the one before."""

    number: int
    picture: Picture
    camera: Similarity
    seconds: float
    situation: Situation


class Candidate(NamedTuple):
    proposal: Proposal
    tracklet: Tracklet
    cues: Cues
    is_rival: bool  # it is judged as a find, and not as the next step of a track
    presence: float


class Search:
    def __init__(self, memory: Memory, judge: Judge) -> None:
        self._memory, self._judge = memory, judge
        self.distractors = Distractors(memory.live)
        self.candidates: list[Candidate] = []  # of the previous frame, best first
        self._sweep: Sweep | None = None

    def restart_sweep(self) -> None:
        self._sweep = None

    def follow(self, step: Step, is_held: bool) -> Candidate:
        """The candidate that continues the track."""
        last = self.candidates[0].proposal if is_held and self.candidates else None
        proposal = propose(self._memory.live, step.picture, step.situation.expected, last)
        tracklet = self._extended(step, proposal, step.situation.expected)
        if (
            proposal.model.settings.use_matcher
            and step.number % (CHECK_EVERY if is_held else CHECK_EVERY // 3 + 1) == 1
        ):
            tracklet = tracklet._replace(drift_check=check_drift(self._memory.trusted, step.picture, proposal.box))
        return self._judged(step, proposal, tracklet, is_rival=False)

    def recover(self, step: Step) -> Iterator[Candidate]:
        """For a lost target, at most two: the last frame's best or the expected place, and then somewhere new."""
        expected, picture, memory = step.situation.expected, step.picture, self._memory
        home = memory.live, expected
        if step.number % 4 > 1:
            home = memory.trusted, step.situation.trusted.centred_on(expected.centre)
        if self.candidates and self.candidates[0].presence > PROMISING_PRESENCE:
            model, box = self.candidates[0].proposal.model, carried(self.candidates[0].proposal.box, step.camera)
            yield self.examine(
                step, model, box.resized_towards(model.template.box_around(box.centre, picture), SIZE_PULL)
            )
            if step.number % 2 and expected.separation(box) > SAME_PLACE:
                yield self.examine(step, *home)
                return
        else:
            yield self.examine(step, *home)
        if step.situation.seconds_lost < HASTY_TIME or step.number % 2 == 0:
            yield from self.sweep(step)

    def sweep(self, step: Step, avoid: Box | None = None) -> Iterator[Candidate]:
        """What the sweep's next step finds, if anything."""
        self._sweep = self._sweep or Sweep(self._memory, step.picture, step.situation.expected)
        model, peaks = self._sweep.step(step.picture)
        peak = next((peak for peak in peaks if not avoid or avoid.separation(peak.box) > SAME_PLACE), None)
        if peak and model.strength(peak.prominence) > PROMISING_STRENGTH:
            found = self.examine(step, model, peak.box)
            if not avoid or avoid.separation(found.proposal.box) > SAME_PLACE:
                yield found

    def examine(self, step: Step, model: Appearance, place: Box) -> Candidate:
        """The best box near a place where the target was not just seen."""
        proposal = propose(model, step.picture, place.confined(step.picture.width, step.picture.height))
        tracklet = self._extended(step, proposal)._replace(drift_check=proposal.opinion)
        return self._judged(step, proposal, tracklet, is_rival=True)

    def _extended(self, step: Step, proposal: Proposal, *expected: Box) -> Tracklet:
        box, scores = proposal.box, proposal.scores
        for earlier in (candidate.tracklet for candidate in self.candidates):
            scenery = carried(earlier.box, step.camera)
            if any(guess.separation(box) < SAME_PLACE for guess in (*expected, scenery, earlier.box)):
                return earlier.extended(box, scores, step.seconds)
        is_first = step.number == 1  # the first box was given, which is as good as a long history
        return Tracklet(box, Average(scores, float(is_first)), proposal.opinion, self.distractors.nearness(box))

    def _judged(self, step: Step, proposal: Proposal, tracklet: Tracklet, is_rival: bool) -> Candidate:
        cues = gather(proposal, tracklet, step.situation, self.distractors.resemblance(proposal.verdict.vectors[0]))
        # Two things that the judge's made-up films teach too weakly: a box that has suddenly lost over half of the
        # target's colours is on something else, and so is a new one on a twin that was seen beside the target.
        presence = self._judge.presence(cues, is_rival) * proposal.model.share_of_colours(proposal.scores)
        if is_rival or tracklet.history.seconds == 0:
            presence *= 1 - tracklet.distractor**4
        return Candidate(proposal, tracklet, cues, is_rival, presence)
