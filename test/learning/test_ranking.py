import numpy as np
import pytest
from sklearn.svm import LinearSVC

from ocst_ros.learning.ranking import RankingSvm

RANDOM = np.random.default_rng(0)
HIGHER = RANDOM.normal(size=60).astype(np.float32)
LOWERS = (HIGHER + RANDOM.normal(size=(40, 60))).astype(np.float32)
ONE = np.ones(1, np.float32)


def scikit_learn_weights(lowers, penalty):
    """Eq. (2) makes ranking a classification of differences. Each appears with both signs, at half the penalty."""
    differences = HIGHER - lowers
    svm = LinearSVC(C=penalty / 2, loss="hinge", dual=True, fit_intercept=False, tol=1e-7, max_iter=100_000)
    return svm.fit(np.vstack([differences, -differences]), [1] * len(lowers) + [-1] * len(lowers)).coef_[0]


def converge(svm):
    for _ in range(500):
        svm.ascend()


@pytest.mark.parametrize("penalty", [0.01, 1.0])
def test_the_dual_solution_is_scikit_learns(penalty):
    svm = RankingSvm(60, 100, penalty)
    for _ in range(6):  # a pair that is in order when offered is not kept, so offer those again
        missing = [lower for lower in LOWERS if not (svm.pairs == HIGHER - lower).all(axis=1).any()]
        svm.add(HIGHER, np.array(missing, np.float32).reshape(-1, 60), np.ones(len(missing), np.float32), 0)
        converge(svm)
    np.testing.assert_allclose(svm.weights, scikit_learn_weights(LOWERS, penalty), atol=1e-4)


def test_eq_7_still_holds_after_pairs_are_pushed_out():
    svm = RankingSvm(60, 8, 1.0)
    for frame, lower in enumerate(LOWERS):
        svm.add(HIGHER, lower[None], ONE, frame)
        svm.ascend()
    assert svm.duals.min() > 0
    np.testing.assert_allclose(svm.weights, svm.duals @ svm.pairs, atol=1e-5)


def test_the_first_five_and_the_latest_frames_are_kept():
    svm = RankingSvm(60, 100, 1.0)
    lowers = HIGHER - np.eye(60, dtype=np.float32)[:20]
    for frame, lower in enumerate(lowers):
        svm.add(HIGHER, lower[None], ONE, frame)
    svm.forget_before(15)
    converge(svm)
    np.testing.assert_allclose(svm.weights[:20], [1] * 5 + [0] * 10 + [1] * 5, atol=1e-5)
