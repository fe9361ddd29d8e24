"""The judge: a logistic regression, fitted by training/, from cues to the probability of being on the target."""

import functools
import json
import operator
from collections.abc import Mapping
from pathlib import Path

from ocst_ros.tracking.cues import Cues

TASKS = "following", "searching"

Weights = Mapping[str, Mapping[str, float]]
"""For each of TASKS: a "bias", and the weight of each cue that counts."""


class Judge:
    def __init__(self, weights: Weights) -> None:
        self._tasks = [(weights[task]["bias"], [weights[task].get(cue, 0.0) for cue in Cues._fields]) for task in TASKS]

    def logit(self, cues: Cues, is_rival: bool) -> float:
        bias, weights = self._tasks[is_rival]
        return bias + sum(map(operator.mul, weights, cues))


@functools.cache
def shipped_judge(use_matcher: bool) -> Judge:
    name = "judge.json" if use_matcher else "judge_without_matcher.json"
    return Judge(json.loads(Path(__file__).with_name(name).read_bytes()))
