"""Fit a judge to the tracker's own runs: python -m training.train_judge DATA JUDGE.json [--without-matcher]"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from ocst_ros.features.sampling import Levels, Picture
from ocst_ros.frame import as_frame
from ocst_ros.settings import Settings
from ocst_ros.tracking.cues import MATCHER_CUES, Cues
from ocst_ros.tracking.history import FRAME_TIME
from ocst_ros.tracking.judge import TASKS, Judge, Weights
from ocst_ros.tracking.track import Track
from ocst_ros.warm_up import use_one_thread
from training import dataset
from training.chance import Chance
from training.episodes import LabelledFrame, make_episode

ROUNDS = 60, 250, 800  # episodes; each round runs under the judge that all the earlier ones gave
LEAST_OVERLAP = 0.2  # of a box that is on the target
HIDDEN, IN_VIEW = 0.08, 0.3  # visible shares of the target, between which a box is neither right nor wrong
MOST_ASTRAY = 40  # frames of one wrong track that count, so that a few long ones do not outweigh all the rest
REGULARISATION = 1 / 0.0003  # strong, since the frames of one episode are far from independent
# The matcher was trained on these very pictures, and is less reliable on any others. So that the judge does not lean on
# it alone, noise is added to its cues: these many of their deviations, when following and when searching.
MATCHER_NOISE = 0.5, 0.3

# What the films teach too weakly, as the tuning half of the real clips shows. For each cue: a weight that is added to
# the fitted one, and the value of the cue at which that changes nothing.
_COVERED = {"enough_colour": (5.0, 1.0), "no_cut": (6.0, 0.0), "no_squeeze": (7.0, 0.0), "no_stranger": (20.0, 0.0)}
_UNCHECKED = {"recently_seen": (1.0, 0.0), "surveyed": (0.8, 0.0), "not_left_behind": (3.0, 0.0)}
_ELSEWHERE = {"poor_distractors": (0.7, -0.85), "same_scene": (3.0, 1.0), "not_stuck": (0.8, 0.0)}
CORRECTIONS = {"following": _COVERED, "searching": _COVERED | _UNCHECKED | _ELSEWHERE}
# Added to the bias. Far more goes wrong in the films than in real footage, where a doubtful box is usually right.
CALIBRATION = 0.85

# The first round's judge. It only has to keep a track going often enough to learn from.
FIRST_GUESS: Weights = {
    "following": {"bias": -0.65, "strength": 5.0, "colour_change": 4.0, "identity": 0.4},
    "searching": {"bias": -3.65, "strength": 5.0, "colour_change": 4.0, "identity": 0.6, "age": 1.5},
}


class Sample(NamedTuple):
    cues: Cues
    is_rival: bool
    is_right: bool


def run(episode: Sequence[LabelledFrame], settings: Settings, judge: Judge) -> Iterator[Sample]:
    """Every candidate that the tracker examines. The labels only mark them; the tracker gets the first box alone."""
    pictures = (Picture(as_frame(frame.image), Levels()) for frame in episode)
    track, astray = Track(settings, next(pictures), episode[0].box, judge), 0
    for picture, (_, box, visible) in zip(pictures, episode[1:], strict=True):
        track.locate(picture, FRAME_TIME)
        track.learn()
        for proposal, _, cues, is_rival, _ in track.search.candidates:
            is_near = proposal.box.overlap(box) > LEAST_OVERLAP
            if is_near and HIDDEN < visible < IN_VIEW:
                continue
            is_right = is_near and visible >= IN_VIEW
            astray = astray if is_rival else 0 if is_right else astray + 1
            if is_rival or astray <= MOST_ASTRAY:
                yield Sample(cues, is_rival, is_right)


def fit(cues: np.ndarray, is_right: np.ndarray, noise: float) -> dict[str, float]:
    """A logistic regression with no negative weight: one would only describe these scenes, and mislead on others."""
    errors = np.random.default_rng(0).normal(0, noise, (len(cues), 1))
    cues = cues + errors * cues.std(0) * np.isin(Cues._fields, MATCHER_CUES)
    scaler, kept = StandardScaler().fit(cues), np.flatnonzero(~np.isin(Cues._fields, [*_COVERED, *_UNCHECKED]))
    scaled = scaler.transform(cues)
    while (found := LogisticRegression(alpha=REGULARISATION).fit(scaled[:, kept], is_right).coef_[0]).min() <= 0:
        kept = kept[found > 0]
    # Regularisation makes it timid, so its scale and bias are fitted once more without.
    calibration = LogisticRegression(alpha=1e-6).fit((scaled[:, kept] @ found)[:, None], is_right)
    weights = calibration.coef_[0] * found / scaler.scale_[kept]
    named = {"bias": calibration.intercept_[0] - weights @ scaler.mean_[kept]}
    named |= {Cues._fields[index]: weight for index, weight in zip(kept, weights, strict=True)}
    return named


def corrected(weights: dict[str, float], task: str) -> dict[str, float]:
    weights = weights | {"bias": weights["bias"] + CALIBRATION}
    for cue, (weight, neutral) in CORRECTIONS[task].items():
        weights = weights | {cue: weights.get(cue, 0) + weight, "bias": weights["bias"] - weight * neutral}
    return {name: round(float(weight), 4) for name, weight in weights.items()}


def fit_judge(samples: Sequence[Sample]) -> Weights:
    cues, is_rival, is_right = (np.array(column) for column in zip(*samples, strict=True))
    return {
        task: corrected(fit(cues[is_rival == index], is_right[is_rival == index], MATCHER_NOISE[index]), task)
        for index, task in enumerate(TASKS)
    }


def train(data: dataset.Dataset, seed: int, use_matcher: bool, rounds: Sequence[int] = ROUNDS) -> Weights:
    chance, weights = Chance(seed), FIRST_GUESS
    samples: list[Sample] = []
    for number, episodes in enumerate(rounds):
        if number == 1:
            samples = []  # the first guess's mistakes are not those of a fitted judge
        for index in range(episodes):
            settings = Settings(algorithm="corsvm" if index % 4 else "ocst", use_matcher=use_matcher)
            samples += run(make_episode(data, chance), settings, Judge(weights))
        weights = fit_judge(samples)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("judge", type=Path)
    parser.add_argument("--without-matcher", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    use_one_thread()
    weights = train(dataset.load(options.data), options.seed, not options.without_matcher)
    options.judge.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
