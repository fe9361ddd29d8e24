import numpy as np
import pytest

from ocst_ros import Box
from ocst_ros.tracking.sweep import tiles


@pytest.mark.parametrize("seed", range(20))
def test_tiles_cover_the_frame_once_starting_at_the_target(seed):
    random = np.random.default_rng(seed)
    width, height, tile_width, tile_height = random.integers(20, 400, 4).tolist()
    near = Box.around(random.uniform(0, width), random.uniform(0, height), 1e-3, 1e-3)
    cover = [Box(*tile) for tile in tiles((width, height), (tile_width / 3, tile_height / 3), near)]
    assert cover[0].overlap(near) > 0
    assert len(set(cover)) == len(cover)
    assert sum(tile.clipped(width, height).area for tile in cover) == pytest.approx(width * height)
    assert all(tile.width <= tile_width / 3 + 1e-9 and tile.height <= tile_height / 3 + 1e-9 for tile in cover)
