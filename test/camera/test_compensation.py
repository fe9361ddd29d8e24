import cv2
import numpy as np
import pytest
from footage import photograph, picture

from ocst_ros.camera.compensation import Compensation, _blurred

WHOLE = np.array([[0.0, 0, 640, 427]])


def after_one_step(image, first=None):
    camera = Compensation(picture(photograph() if first is None else first))
    return camera, camera.update(picture(image))


@pytest.mark.parametrize(
    ("right", "down", "zoom", "degrees"),
    [(0, 0, 1, 0), (7, -4, 1, 0), (-150, 30, 1, 0), (0, 0, 1.04, 0), (0, 0, 1, 8), (40, 0, 2, 0), (10, 10, 0.62, 0)],
)
@pytest.mark.parametrize("scale", [0.5, 3])
def test_pan_zoom_and_roll_are_measured(right, down, zoom, degrees, scale):
    matrix = cv2.getRotationMatrix2D((320, 213), degrees, zoom) + np.array([[0, 0, right], [0, 0, down]])
    moved = cv2.warpAffine(photograph(), matrix, (640, 427), borderMode=cv2.BORDER_REFLECT)
    first, second = (cv2.resize(image, None, fx=scale, fy=scale) for image in (photograph(), moved))
    _, motion = after_one_step(second, first)
    for x, y in ((250, 180), (380, 260)):
        assert abs(motion(scale * complex(x, y)) / scale - complex(*matrix @ (x, y, 1))) < 4 * max(zoom, 1)


@pytest.mark.parametrize("shape", [(12, 12), (31, 55), (36, 48)])
def test_a_thumbnail_is_blurred_as_by_opencv(shape):
    planes = picture(photograph()).sample(WHOLE, *shape)[:, 0]
    np.testing.assert_allclose(_blurred(planes), cv2.GaussianBlur(planes[0], (3, 3), 0), atol=1e-3)


def test_what_moves_by_itself_is_not_the_camera():
    first, second = photograph().copy(), photograph().copy()
    first[150:270, 100:220] = second[150:270, 115:235] = photograph("flower.jpg")[150:270, 260:380]
    assert abs(after_one_step(second, first)[1](320 + 213j) - (320 + 213j)) < 1.5


@pytest.mark.parametrize(
    "relit",
    [lambda image: image // 4, lambda image: cv2.transform(image, np.diag([0.7, 0.9, 1])), lambda image: 255 - image],
    ids=["two stops less", "white balance", "polarity"],
)
def test_a_step_of_the_light_is_undone(relit):
    camera, _ = after_one_step(relit(photograph()))
    restored = camera.corrected(picture(relit(photograph()))).sample(WHOLE, 20, 30)
    assert np.abs(restored - picture(photograph()).sample(WHOLE, 20, 30)).mean() < 2


def test_what_is_burnt_out_does_not_spoil_the_gain():
    brighter = cv2.convertScaleAbs(photograph(), alpha=2)
    camera, _ = after_one_step(brighter)
    trees = np.array([[400.0, 340, 200, 80]])
    restored = camera.corrected(picture(brighter)).sample(trees, 4, 10)
    assert np.abs(restored - picture(photograph()).sample(trees, 4, 10))[0].mean() < 10
    assert camera.is_dazzled


def test_a_dark_thing_that_enters_is_not_a_change_of_light():
    entered = photograph().copy()
    entered[300:, :120] = 0
    camera, _ = after_one_step(entered)
    seen = camera.corrected(picture(entered)).sample(WHOLE, 20, 30)
    np.testing.assert_array_equal(seen, picture(entered).sample(WHOLE, 20, 30))


def test_after_other_scenes_the_motion_is_from_the_last_frame_of_the_first():
    camera = Compensation(picture(photograph()))
    for other in (photograph("flower.jpg"), photograph()[::-1], np.zeros_like(photograph())):
        assert camera.update(picture(other)) == (1, 0)
        assert camera.scene_change > 0.2
    shifts = [camera.update(picture(np.roll(photograph(), 90, axis=1)))(320 + 213j) - (320 + 213j) for _ in range(9)]
    assert abs(sum(shifts) - 90) < 4
    assert camera.scene_change < 0.05
