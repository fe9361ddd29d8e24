"""The warm-started solver against scikit-learn's, as the pool fills and turns over."""

import numpy as np
import pytest
from sklearn.svm import OneClassSVM

from ocst_ros.learning.one_class import OneClassSvm
from ocst_ros.learning.weights import fusion_weights


def samples(count, spread, seed=0):
    rows = 1 + spread * np.random.default_rng(seed).normal(size=(count, 200))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def add(svm, sample):
    svm.add(sample, svm.distances_to(sample[None])[0])


@pytest.mark.parametrize("outlier_share", [0.1, 0.5, 0.9])
def test_eq_3_is_scikit_learns_decision_over_nu_m(outlier_share):
    stream, probes = samples(70, 0.8), np.vstack([samples(5, 0.8, 1), samples(5, 9, 2)])
    svm = OneClassSvm(stream[:5], 30, 5, outlier_share)
    for sample in stream[5:]:
        add(svm, sample)
        oracle = OneClassSVM(nu=outlier_share, gamma=svm.gamma, tol=1e-8).fit(svm.samples)
        expected = oracle.decision_function(probes) / (outlier_share * len(svm.samples))
        np.testing.assert_allclose(svm.decide(svm.distances_to(probes)), expected, atol=5e-4)
        assert svm.duals.sum() == pytest.approx(1)


@pytest.mark.parametrize(("pinned", "kept"), [(0, range(20, 50)), (5, [*range(5), *range(25, 50)])])
def test_the_pool_is_first_in_first_out(pinned, kept):
    stream = samples(50, 1)
    svm = OneClassSvm(stream[:5], 30, pinned, 0.5)
    for sample in stream[5:]:
        add(svm, sample)
    assert sorted(map(bytes, svm.samples)) == sorted(map(bytes, stream[list(kept)]))


@pytest.mark.parametrize("spread", [0, 0.1, 0.5, 1, 1.3])
def test_an_unrelated_window_scores_under_the_threshold_however_varied_the_pool(spread):
    svm = OneClassSvm(samples(30, spread), 30, 0, 0.5)
    unrelated, alike = svm.decide(svm.distances_to(np.vstack([samples(1, 1000, 1), samples(1, spread, 2)])))
    assert np.exp(10 * unrelated) < 0.3 < np.exp(10 * alike)


@pytest.mark.parametrize(("errors", "weights"), [((0, 0), (0.5, 0.5)), ((0.1, 0.3), (0.75, 0.25)), ((0.4, 0), (0, 1))])
def test_eq_7_and_8(errors, weights):
    assert fusion_weights(*errors, 1e-9) == pytest.approx(weights, abs=1e-6)
