"""The kernels against HOG written out pixel by pixel and block by block."""

import itertools

import cv2
import numpy as np
import pytest

from ocst_ros.features import hog


@pytest.fixture
def patches():
    return np.random.default_rng(0).uniform(0, 255, (2, 24, 32)).astype(np.float32)


def literal_histograms(image):
    rows, columns = image.shape[0] // 4, image.shape[1] // 4
    cells = np.zeros((18, rows, columns))
    for y, x in itertools.product(range(1, image.shape[0] - 1), range(1, image.shape[1] - 1)):
        dx, dy = image[y, x + 1] - image[y, x - 1], image[y + 1, x] - image[y - 1, x]
        from_bin = abs((np.degrees(np.arctan2(dy, dx)) - 20 * np.arange(18) + 180) % 360 - 180) / 20
        from_row = abs((y + 0.5) / 4 - np.arange(rows) - 0.5)
        from_column = abs((x + 0.5) / 4 - np.arange(columns) - 0.5)
        shares = [np.maximum(1 - distance, 0) for distance in (from_bin, from_row, from_column)]
        cells += np.hypot(dx, dy) * np.einsum("b,r,c->brc", *shares)
    return cells


def block_length(unsigned, row, column):
    return np.sqrt((unsigned[:, row : row + 2, column : column + 2] ** 2).sum() + hog.NOISE**2)


def test_cell_histograms(patches):
    fast = hog.cell_histograms(patches)
    for index, image in enumerate(patches):
        literal = literal_histograms(image)
        np.testing.assert_allclose(fast[:, index], literal, atol=0.005 * literal.max())


def test_ranking_hog(patches):
    histograms = hog.cell_histograms(patches)
    fast = hog.ranking_hog(histograms)
    for patch, row, column in itertools.product(range(2), range(1, 5), range(1, 7)):
        signed = histograms[:, patch]
        unsigned = signed[:9] + signed[9:]
        votes = np.concatenate([signed, unsigned])[:, row, column]
        blocks = itertools.product((row - 1, row), (column - 1, column))
        cell = sum(np.minimum(votes / block_length(unsigned, *block), 0.2) for block in blocks) / 2
        np.testing.assert_allclose(fast[:, patch, row, column], [*cell, cell[18:].sum() / 4], atol=1e-5)


def test_blocks_hold_four_cells_of_nine_bins(patches):
    histograms = hog.cell_histograms(patches)
    fast = hog.hog_blocks(histograms)
    for patch, row, column in itertools.product(range(2), range(5), range(7)):
        unsigned = histograms[:9, patch] + histograms[9:, patch]
        values = unsigned[:, row : row + 2, column : column + 2].transpose(1, 2, 0).ravel()
        block = np.minimum(values / block_length(unsigned, row, column), 0.3)
        np.testing.assert_allclose(fast[:, patch, row, column], block - block.mean(), atol=1e-5)


def test_smoothing_is_a_binomial_filter(patches):
    histograms = hog.cell_histograms(patches)
    literal = cv2.GaussianBlur(histograms[5, 1], (3, 3), 0)
    np.testing.assert_allclose(hog.smoothed(histograms)[5, 1, 1:-1, 1:-1], literal[1:-1, 1:-1], rtol=1e-4)
