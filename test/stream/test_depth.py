"""Made-up depth images in which the target's depth is known."""

from types import SimpleNamespace as Message

import cv2
import numpy as np
import pytest
from detector import header

from ocst_ros import Box
from ocst_ros.stream.depth import DepthImage, DepthTrack, NoDepthError

SIZE = 640, 480
BOX = Box(260, 120, 120, 240)
SHAPES = {  # Each fills a third of the box.
    "column": [Box(300, 120, 40, 240)],
    "block": [Box.around(*BOX.centre, 69, 139)],
    "off centre": [Box(260, 120, 40, 240)],
    "two legs": [Box(265, 120, 20, 240), Box(355, 120, 20, 240)],
}


def scene(*things, wall=6.0, holes=1 / 3, seed=0):
    """Each thing is boxes and a depth. There is a floor, noise of 1%, and holes in patches."""
    random = np.random.default_rng(seed)
    with np.errstate(divide="ignore"):
        floor = np.abs(120 * things[0][1] / np.maximum(np.arange(480.0) - 240, 0)) if things else np.full(480, np.inf)
    depth = np.minimum(floor, wall)[:, None].repeat(640, axis=1)
    for boxes, distance in things:
        for x, y, width, height in (map(round, box.clipped(*SIZE)) for box in boxes):
            depth[y : y + height, x : x + width] = distance
    depth *= random.normal(1, 0.01, depth.shape)
    is_hole = cv2.resize(random.random((80, 106)), SIZE, interpolation=cv2.INTER_NEAREST) < holes
    return np.where(is_hole, np.nan, depth).astype(np.float32)


def measure(depth, track=None, time=0.0, box=BOX):
    return (track or DepthTrack()).update(DepthImage(depth, 1.0), box, SIZE, time)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("distance", "wall"), [(0.6, 6), (2, 2.3), (2, 6), (5, 6), (3, np.inf)])
def test_the_depth_is_the_targets_and_not_the_walls(shape, distance, wall):
    for seed in range(3):
        assert measure(scene((SHAPES[shape], distance), wall=wall, seed=seed)) == pytest.approx(distance, abs=0.05)


@pytest.mark.parametrize("passer", [Box(0, 60, 150, 400), Box(0, 125, 70, 300), Box(0, 130, 60, 220)])
@pytest.mark.parametrize("gap", [0.5, 1.5])
def test_someone_who_passes_in_front_gives_the_targets_depth_or_none(passer, gap):
    track, found = DepthTrack(), {}
    for index, x in enumerate(range(60, 500, 12)):
        try:
            depth = scene((SHAPES["column"], 3.0), ([passer.moved(x, 0)], 3.0 - gap), seed=index)
            found[x] = measure(depth, track, index / 30)
        except ValueError:
            assert x < 320 < x + passer.width, "only while the target is mostly hidden"
    assert list(found.values()) == pytest.approx([3.0] * len(found), abs=0.05)


def test_a_box_that_goes_off_with_a_passer_gets_no_depth_until_it_is_back():
    track, passer = DepthTrack(), BOX.scaled(1.5, 1.5)
    measure(scene((SHAPES["column"], 3.0)), track)
    measure(scene((SHAPES["column"], 3.0), ([passer.moved(-120, 0)], 2.0)), track, 0.1)
    for index, distance in enumerate(np.linspace(2, 4, 40)):
        with pytest.raises(ValueError, match="not the target"):
            measure(scene(([passer], distance)), track, 0.2 + index / 10, passer)
    assert measure(scene((SHAPES["column"], 3.0)), track, 4.2) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize("x", [80, 380])
def test_a_passer_who_was_only_beside_the_box_is_not_the_target_after_a_short_loss(x):
    track, passer = DepthTrack(), BOX.scaled(1.5, 1.5)
    measure(scene((SHAPES["column"], 3.0), ([passer._replace(x=x)], 2.0)), track)
    with pytest.raises(ValueError, match="not the target"):
        measure(scene(([passer], 2.0)), track, 0.3, passer)


def test_a_target_that_walks_up_to_a_pillar_beside_it_keeps_its_depth():
    track = DepthTrack()
    for index, distance in enumerate(np.arange(4, 2, -0.2)):
        depth = scene((SHAPES["column"], distance), ([Box(180, 0, 80, 480)], 2.9), seed=index)
        assert measure(depth, track, index / 5) == pytest.approx(distance, abs=0.05)


def test_a_pillar_in_the_first_frame_is_not_the_target():
    assert measure(scene((SHAPES["column"], 3.0), ([Box(230, 0, 75, 480)], 1.5))) == pytest.approx(3, abs=0.05)


def test_a_room_behind_a_door_is_not_the_target():
    depth = scene((SHAPES["column"], 3.0), ([Box(0, 0, 260, 480), Box(380, 0, 260, 480), Box(0, 0, 640, 120)], 3.5))
    assert measure(depth) == pytest.approx(3, abs=0.05)


def before_a_slanting_wall(box, slope):
    """A target at 2 m fills the middle third of the box. The wall is 4 m away behind it."""
    depth = (4 / (1 - slope * (np.arange(640) - 320) / 500))[None].repeat(480, axis=0)
    x, y, width, height = map(round, box.scaled(1 / 3, 1))
    depth[y : y + height, x : x + width] = 2
    return depth


@pytest.mark.parametrize("slope", [-1.2, -0.5, 0.8])
@pytest.mark.parametrize("box", [Box(200, 0, 240, 480), Box(220, 0, 200, 400)], ids=["cut twice", "cut at the top"])
def test_a_slanting_wall_is_not_the_target_at_first_nor_after_a_long_loss(box, slope):
    track, depth = DepthTrack(), before_a_slanting_wall(box, slope)
    assert measure(depth, box=box) == pytest.approx(2, abs=0.05)
    measure(scene((SHAPES["block"], 4.0)), track)
    assert measure(depth, track, 20, box) == pytest.approx(2, abs=0.05)


def test_an_old_depth_does_not_choose_between_two_things():
    track, both = DepthTrack(), scene(([Box(270, 130, 40, 220)], 3.0), ([Box(330, 130, 40, 220)], 2.0))
    measure(scene((SHAPES["block"], 3.0)), track)
    assert measure(both, track, 0.5) == pytest.approx(3, abs=0.05)
    with pytest.raises(ValueError, match="holds things at"):
        measure(both, track, 20)


def test_a_head_stands_out_though_its_body_goes_on():
    depth = scene(([Box(290, 130, 60, 70), Box(270, 200, 100, 280)], 2.0))
    assert measure(depth, box=Box(285, 125, 70, 75)) == pytest.approx(2, abs=0.05)


def test_a_target_that_walks_up_to_a_wall_and_away_is_followed():
    track = DepthTrack()
    for index, distance in enumerate([*np.linspace(3, 4, 20), *np.linspace(4, 2, 30)]):
        depth = scene((SHAPES["block"], distance), wall=4.0, seed=index)
        assert measure(depth, track, index / 30) == pytest.approx(distance, abs=0.2 if distance > 3.8 else 0.05)


def test_a_target_that_comes_back_nearer_is_known_by_its_larger_box():
    track, larger = DepthTrack(), BOX.scaled(1.5, 1.5)
    measure(scene((SHAPES["block"], 4.5)), track)
    assert measure(scene(([larger], 3.0)), track, 0.5, larger) == pytest.approx(3, abs=0.05)


def test_a_wrong_first_depth_does_not_last():
    track = DepthTrack()
    measure(scene(wall=4.0), track)
    with pytest.raises(ValueError, match=r"which was at (4\.0|3\.9)"):
        measure(scene((SHAPES["block"], 3.0), wall=4.0), track, 0.1)
    assert measure(scene((SHAPES["block"], 3.0), wall=4.0), track, 2.0) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize("box", [BOX, Box(0, 0, *SIZE), Box(-30, 400, 100, 100)])
def test_a_target_that_is_flat_on_its_surroundings_has_their_depth(box):
    assert measure(scene(wall=20.0), box=box) == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("nothing", [0, np.nan, np.inf, -np.inf, -1])
@pytest.mark.parametrize("hole", [SHAPES["block"][0], Box(0, 0, *SIZE)])
@pytest.mark.filterwarnings("error")
def test_a_target_that_the_camera_cannot_measure_does_not_get_the_walls_depth(nothing, hole):
    depth = scene()
    x, y, width, height = map(round, hole)
    depth[y : y + height, x : x + width] = nothing
    for box in (BOX, hole):
        with pytest.raises(NoDepthError):
            measure(depth, box=box)


def test_two_things_in_the_first_box_give_no_depth():
    with pytest.raises(ValueError, match=r"things at [23]\.\d\d m and at [23]\.\d\d m"):
        measure(scene(([Box(270, 130, 40, 220)], 3.0), ([Box(330, 130, 40, 220)], 2.0)))


@pytest.mark.parametrize(
    ("encoding", "dtype", "unit"), [("16UC1", "<u2", 1000), ("16UC1", ">u2", 1000), ("32FC1", "<f4", 1)]
)
@pytest.mark.parametrize("width", [160, 640, 1280])
def test_both_encodings_at_any_resolution(encoding, dtype, unit, width):
    depth = cv2.resize(np.nan_to_num(scene((SHAPES["column"], 2.5))), (width, width * 3 // 4), interpolation=0)
    data = (depth * unit).astype(dtype)
    fields = {"width": width, "height": len(data), "step": data.strides[0], "is_bigendian": dtype[0] == ">"}
    image = DepthImage.read(Message(header=header(0), encoding=encoding, data=data.tobytes(), **fields))
    assert DepthTrack().update(image, BOX, SIZE, 0) == pytest.approx(2.5, abs=0.05)


def test_depth_of_another_shape_is_refused():
    with pytest.raises(ValueError, match="640x360 depth is not registered to the 640x480 image"):
        measure(scene()[:360])
