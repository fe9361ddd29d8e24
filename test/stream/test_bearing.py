from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from ocst_ros.stream.bearing import bearing

SIZE = (640, 480)
K = np.array([[400.0, 0, 325], [0, 410, 235], [0, 0, 1]])


def camera_info(roi=(0, 0, 0, 0), **changes):
    fields = {"width": 640, "height": 480, "binning_x": 0, "binning_y": 0, "distortion_model": "plumb_bob", "d": []}
    fields |= {"k": K.ravel(), "r": np.eye(3).ravel(), "p": np.column_stack([K, [0, 0, 0]]).ravel()}
    window = SimpleNamespace(x_offset=roi[0], y_offset=roi[1], width=roi[2], height=roi[3])
    return SimpleNamespace(**fields | changes, roi=window)


@pytest.mark.parametrize(
    ("model", "coefficients", "project"),
    [
        ("plumb_bob", [-0.3, 0.1, 0.002, -0.001, -0.01], cv2.projectPoints),
        ("rational_polynomial", [0.5, 0.1, 0.001, 0.002, 0.01, 0.8, 0.15, 0.02], cv2.projectPoints),
        ("equidistant", [-0.02, 0.04, -0.04, 0.007], cv2.fisheye.projectPoints),
    ],
)
def test_opencv_projects_the_ray_back_onto_its_pixel(model, coefficients, project):
    info = camera_info(distortion_model=model, d=coefficients)
    for point in [(325.5, 235.5), (0, 0), (640, 480), *np.random.default_rng(0).uniform(0, SIZE, (30, 2))]:
        ray = bearing(info, point, SIZE, rectified=False)
        pixel = project(np.array([[ray]]), np.zeros(3), np.zeros(3), K, np.array(coefficients))[0].ravel()
        assert np.linalg.norm(ray) == pytest.approx(1) and ray[2] > 0
        assert pixel + 0.5 == pytest.approx(point, abs=1e-4)


def test_a_fisheye_sees_behind_itself():
    info = camera_info(distortion_model="equidistant", d=[0] * 4, k=[150, 0, 319.5, 0, 150, 239.5, 0, 0, 1])
    assert bearing(info, (620, 240), SIZE, False) == pytest.approx((np.sin(2), 0, np.cos(2)))


def test_binning_and_a_window_give_the_ray_of_the_same_place_on_the_sensor():
    distortion = [-0.3, 0.1, 0, 0, 0]
    cropped = camera_info(roi=(100, 60, 400, 300), binning_x=2, binning_y=4, d=distortion)
    expected = bearing(camera_info(d=distortion), (160, 140), SIZE, False)
    assert bearing(cropped, (30, 20), (200, 75), False) == pytest.approx(expected)


def test_a_rectified_image_gives_the_same_ray_as_the_raw_one():
    rotation, distortion = cv2.Rodrigues(np.array([0.02, -0.05, 0.01]))[0], np.array([-0.2, 0.05, 0, 0, 0])
    projection = np.array([[350.0, 0, 310, -35], [0, 350, 250, 0], [0, 0, 1, 0]])
    info = camera_info(d=distortion, r=rotation.ravel(), p=projection.ravel())
    raw_x, raw_y = cv2.initUndistortRectifyMap(K, distortion, rotation, projection, SIZE, cv2.CV_32FC1)
    expected = bearing(info, (float(raw_x[100, 500]) + 0.5, float(raw_y[100, 500]) + 0.5), SIZE, False)
    assert bearing(info, (500.5, 100.5), SIZE, True) == pytest.approx(expected, abs=1e-5)


def test_a_driver_that_leaves_out_the_rotation_and_the_model():
    info = camera_info(r=np.zeros(9), distortion_model="")
    for rectified in (False, True):
        assert bearing(info, (625.5, 235.5), SIZE, rectified) == pytest.approx((0.6, 0, 0.8))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"k": np.zeros(9)}, "not calibrated"),
        ({"k": np.full(9, np.nan)}, "not calibrated"),
        ({"width": 1280, "height": 960}, "describes a 1280x960 image, but the frames are 640x480"),
        ({"distortion_model": "double_sphere", "d": [0.1, 0.5]}, "'double_sphere' with 2 coefficients"),
        ({"d": [-1.5, 0, 0, 0, 0]}, "does not hold"),
        ({"d": [np.nan] * 5}, "does not hold"),
    ],
)
def test_no_ray_is_better_than_a_wrong_one(changes, cause):
    with pytest.raises(ValueError, match=cause):
        bearing(camera_info(**changes), (630, 470), SIZE, False)
