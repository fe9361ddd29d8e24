"""A look-alike who crosses in front can carry the box off. The target then comes out behind, on its old course."""

import math
from dataclasses import dataclass

from ocst_ros.box import Box
from ocst_ros.camera.alignment import Similarity
from ocst_ros.tracking.appearance import Appearance
from ocst_ros.tracking.motion import Motion
from ocst_ros.tracking.proposal import check_drift, reframed
from ocst_ros.tracking.search import Candidate, Search, Step

COURSE_INTERVAL, COURSES = 0.35, 4  # seconds between the courses that are kept, and how many: a crossing takes 1 s
LOOK_INTERVAL = 0.09  # seconds; a look costs a third of a frame
PARTED, NEARBY = 0.25, 5  # two that have just parted overlap by less, and lie in a box this many times their size
PRIOR, LEAD_WEIGHT, GROWTH_WEIGHT, MOST_GROWTH = -2.0, 15.0, 3.0, 0.4  # of the logit that the track has gone astray
MOST_EVIDENCE = 1.6  # since a poor box does not make another good
STEADY = 0.6  # an overlap with the box of one interval before


@dataclass
class Course:
    start: Box
    is_steady: bool  # it had kept its place in the picture, as when the camera follows it
    box: Box  # where it has led by now, over the scenery
    velocity: complex
    age: float = 0.0
    is_doubted: bool = False  # the track has been less than sure since


class Crossing:
    """The courses that the track has lately been on."""

    def __init__(self) -> None:
        self._courses: list[Course] = []
        self._looks = 0

    def follow(self, camera: Similarity, seconds: float) -> None:
        self._courses = [course for course in self._courses if course.age < COURSES * COURSE_INTERVAL]
        for course in self._courses:
            course.velocity, course.age = course.velocity * camera.turn, course.age + seconds
            course.box = camera.carry(course.box).moved(seconds * course.velocity.real, seconds * course.velocity.imag)

    def note(self, motion: Motion) -> None:
        if motion.course is not None and (not self._courses or self._courses[-1].age > COURSE_INTERVAL):
            is_steady = any(last.start.overlap(motion.box) > STEADY for last in self._courses[-1:])
            self._courses.append(Course(motion.box, is_steady, motion.box, motion.course))

    def doubt(self) -> None:
        for course in self._courses:
            course.is_doubted = True

    def left_behind(self, step: Step, search: Search, frozen: Appearance, own: Box) -> Candidate | None:
        """Whatever is on one of the courses that the track's `own` box has just left, judged against that box."""
        place = self._next_place(own) if step.is_due(LOOK_INTERVAL, 0.5) else None
        if not place or not place.share_in_view(step.picture.width, step.picture.height):
            return None
        box, opinion = check_drift(frozen, step.picture, place)
        if opinion.overlap < 0 or not (box.overlap(own) < PARTED < box.overlap(place) and place.holds(box.centre)):
            return None
        if search.distractors.stands_in(box):
            return None
        found = search.afresh(step, box, is_exact=True)
        # Under one light, colour tells two people apart far better than the matcher does. The one in front is larger.
        lead = found.proposal.scores.colour - reframed(found.proposal, step.picture, own).scores.colour
        growth = min(max(math.log(own.area / place.area), -MOST_GROWTH), MOST_GROWTH)
        return found.with_evidence(min(PRIOR + LEAD_WEIGHT * lead + GROWTH_WEIGHT * growth, MOST_EVIDENCE))

    def _next_place(self, own: Box) -> Box | None:
        courses = [course for course in self._courses if course.is_doubted and course.age > COURSE_INTERVAL]
        places = [course.box for course in courses] + [course.start for course in courses[:1] if course.is_steady]
        places = [box for box in places if box.overlap(own) < PARTED and box.scaled(NEARBY, NEARBY).holds(own.centre)]
        self._looks += 1
        return places[self._looks % len(places)] if places else None
