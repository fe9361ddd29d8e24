import ctypes
import mmap

import cv2
import numpy as np
import pytest
from footage import START, frame, picture

from ocst_ros import Box
from ocst_ros.features.exposure import measure_levels
from ocst_ros.features.region import Grid, Region
from ocst_ros.features.sampling import Levels, Picture
from ocst_ros.frame import Frame, Plane, as_frame

AREAS = np.array([[90.3, 80.6, 70, 50], [-20, 200, 300, 90]])
LAST_CORNER = np.array([[300.5, 230, 30, 20]])


def test_a_patch_at_full_size_is_the_frames_brightness_and_chroma():
    image = frame(START)
    patch = picture(image).sample(np.array([START], float), 40, 48)[:, 0]
    luma, red, blue = cv2.split(cv2.cvtColor(image[90:130, 100:148], cv2.COLOR_BGR2YCrCb).astype(float))
    np.testing.assert_allclose(patch, [luma, blue - 128, red - 128], atol=1)


@pytest.mark.parametrize("side", [10, 32, 70, 170])
def test_each_sample_lies_at_its_pixels_centre_at_any_scale(side):
    ramp = np.tile(np.arange(250, dtype=np.uint8), (250, 1))
    area = np.array([[30.4, 30.4, side, side]])
    centres = 30.4 + (np.arange(16) + 0.5) * side / 16 - 0.5
    np.testing.assert_allclose(picture(ramp).sample(area, 16, 16)[0, 0, 3], centres, atol=1e-3)
    np.testing.assert_allclose(picture(ramp.T).sample(area, 16, 16)[0, 0, :, 3], centres, atol=1e-3)


def test_outside_the_frame_its_edge_repeats():
    image = np.arange(16, dtype=np.uint8).reshape(4, 4)
    patch = picture(image).sample(np.array([[-2.0, -2, 8, 8]]), 8, 8)[0, 0]
    np.testing.assert_array_equal(patch, np.pad(image, 2, mode="edge"))


def unaligned(image):
    buffer = np.zeros(2 * image.size + 1, np.uint8)[1:].view(np.uint16).reshape(image.shape)
    buffer[:] = image
    return buffer


@pytest.mark.parametrize(
    "convert",
    [
        *(lambda image, kind=kind: image.astype(kind) for kind in ("u2", ">u2", "f2", "f4", ">f4", "f8")),
        unaligned,
        np.asfortranarray,
        lambda image: image[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        lambda image: image[:, :, ::-1].copy()[:, :, ::-1],
        lambda image: np.dstack([image, image[:, :, 0]]),
        lambda image: np.pad(image, ((0, 0), (0, 5), (0, 0)))[:, :-5],
        lambda image: np.frombuffer(image.tobytes(), np.uint8).reshape(image.shape),
    ],
)
def test_type_byte_order_and_strides_change_nothing(convert):
    image = frame(START)
    for areas in (AREAS, LAST_CORNER):
        expected = picture(image).sample(areas, 24, 20)
        np.testing.assert_allclose(picture(convert(image)).sample(areas, 24, 20), expected, atol=1e-3)


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", ">f4"])
@pytest.mark.parametrize("shape", [(15, 20, 3), (15, 20, 4), (15, 20), (5, 1, 3), (5, 2, 3), (3, 2), (1, 1)])
def test_reading_whole_words_never_leaves_the_frame(shape, dtype):
    """The frame begins or ends at an unreadable page, so one byte too many would kill the test."""
    page, pixels = mmap.PAGESIZE, np.random.default_rng(0).integers(0, 256, shape).astype(dtype)
    memory = np.frombuffer(mmap.mmap(-1, 4 * page), np.uint8)
    for guard in (0, 3 * page):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + guard), page, 0) == 0
    area = np.array([[-2.5, -2.5, 25, 20]])
    for start in (page, 3 * page - pixels.nbytes):
        image = memory[start : start + pixels.nbytes].view(dtype).reshape(shape)
        image[:] = pixels
        for view in (image, image[::-1], image[:, ::-1], image[..., ::-1]):
            expected = picture(view.astype(float)).sample(area, 20, 25)
            np.testing.assert_allclose(picture(view).sample(area, 20, 25), expected, atol=1e-3)


def test_a_subsampled_plane_is_read_where_it_lies():
    ramp = np.tile(np.arange(200, dtype=np.uint8), (100, 1))
    odd_columns = Frame(200, 100, (Plane(ramp[:, 1::2], step_x=2, origin_x=1),))
    area = np.array([[20.0, 20, 50, 50]])
    np.testing.assert_allclose(picture(odd_columns).sample(area, 8, 20), picture(ramp).sample(area, 8, 20), atol=1e-3)


def test_dead_pixels_draw_no_edge():
    image = np.full((50, 50), 300, np.float32)
    image[0, 0], image[20, 20], image[30, 5] = np.nan, np.inf, -np.inf
    assert (picture(image).sample(np.array([[0.0, 0, 50, 50]]), 50, 50)[0] == 300).all()


def test_a_narrow_thermal_band_is_stretched_despite_a_hot_pixel():
    thermal = (frame(START)[:, :, 1] // 4 + np.uint16(29000)).astype(np.uint16)
    thermal[110, 121] = 65535
    levels = measure_levels(as_frame(thermal), START)
    low, high = np.percentile(Picture(as_frame(thermal), levels).sample(np.array([START], float), 32, 32)[0], [3, 97])
    assert -10 < low < 40
    assert 215 < high < 265
    assert measure_levels(as_frame(frame(START)), START) == Levels()


def test_places_and_boxes_are_each_others_inverse():
    region = Region(picture(frame(START)), Grid(5, 8, 0.9, 1.0), [START], (3, 4))
    assert region.box_at(3, 4) == START
    assert region.box_at(4, 2) == pytest.approx(Box(88, 97.2, 48, 40))
    assert region.place_of(region.box_at(1.5, 6.25)) == pytest.approx((1.5, 6.25))


def test_a_region_can_stand_in_for_its_frame():
    region = Region(picture(frame(START)), Grid(8, 8), [START], (4, 4))
    np.testing.assert_allclose(
        region.snapshot(region.box).as_picture().sample(region.areas, 72, 72), region.pixels, atol=0.01
    )
