import math
from types import SimpleNamespace as Message

import cv2
import pytest
from detector import detection, detections, header

from ocst_ros.box import Box
from ocst_ros.stream.detections import Detection, detections_stamp, read_detections
from ocst_ros.stream.settings import NodeSettings

BOX = Box(100, 200, 60, 30)


def read(*found, image_size=(1280, 720), warn=pytest.fail, **settings):
    return read_detections(
        Message(detections=found), NodeSettings(**{"detection_min_score": 0} | settings), image_size, warn
    )


def test_every_box_is_read_with_its_id_best_first():
    weak, car = detection(BOX, ("dog", 0.1), track_id="7"), detection(BOX.moved(5, 0), ("car", 0.9), track_id="8")
    assert read(weak, car) == [
        Detection(BOX.moved(5, 0), "car", 0.9, "8"),
        Detection(BOX, "dog", 0.1, "7"),
    ]


def test_detections_are_filtered_by_class_and_score():
    found = detection(BOX, ("car", 0.9), ("Dog", 0.6)), detection(BOX, ("dog", 0.4)), detection(BOX)

    def passing(**settings):
        return [each[1:3] for each in read(*found, **{"detection_min_score": 0.5} | settings)]

    assert passing() == [("car", 0.9)]
    assert passing(detection_class="dog") == [("Dog", 0.6)]
    assert passing(detection_min_score=0) == [("car", 0.9), ("dog", 0.4), ("", 0.0)]


@pytest.mark.parametrize(("ids", "expected"), [(["15", "15"], ["", ""]), (["15", "16"], ["15", "16"])])
def test_ids_that_only_repeat_the_class_are_none(ids, expected):
    found = read(*(detection(BOX, ("15", 0.9), track_id=track_id) for track_id in ids))
    assert [each.track_id for each in found] == expected


@pytest.mark.parametrize(
    ("image_size", "size", "is_letterboxed", "expected"),
    [
        ((1280, 720), "", True, BOX),
        ((1280, 720), "320,360", False, Box(400, 400, 240, 60)),
        ((1280, 720), "640,640", True, Box(200, 120, 120, 60)),  # 140 rows above the image
        ((720, 1280), "640,640", True, Box(-80, 400, 120, 60)),  # 140 columns to its left
        ((320, 240), "640,640", True, Box(50, 60, 30, 15)),  # enlarged, below 80 rows
        ((640, 480), "640,384", True, Box(45, 250, 75, 37.5)),  # 512x384, after 64 columns
    ],
)
def test_boxes_come_out_in_the_images_pixels(image_size, size, is_letterboxed, expected):
    settings = {"detection_image_size": size, "detection_letterbox": is_letterboxed}
    assert read(detection(BOX), image_size=image_size, **settings)[0].box == pytest.approx(expected)


@pytest.mark.parametrize("degrees", [0, 30, 90, -45, 200])
def test_a_turned_box_is_the_upright_one_around_its_corners_in_the_image(degrees):
    corners = cv2.boxPoints((BOX.centre, BOX[2:], degrees)) * (4, 2)
    (found,) = read(detection(BOX, theta=math.radians(degrees)), detection_image_size="320,360")
    assert found.box == pytest.approx((*corners.min(0), *(corners.max(0) - corners.min(0))), abs=1e-3)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (detection(BOX, theta=math.inf), "with theta inf, but must be finite"),
        (detection(BOX._replace(x=math.nan)), "around (nan, 215)"),
        (detection(BOX._replace(width=-6), theta=1.0), "its box is -6x30"),
        (detection(BOX, ("dog", math.nan)), "its score is nan"),
        (detection(BOX.moved(1200, 0)), "(1300, 200, 60, 30) lies outside the 1280x720 frame"),
        (detection(BOX._replace(height=3)), "has a side under 4 px"),
    ],
)
def test_a_malformed_detection_is_refused_and_the_rest_are_read(bad, cause):
    warnings = []
    assert [each.box for each in read(bad, detection(BOX), warn=warnings.append)] == [BOX]
    assert len(warnings) == 1 and cause in warnings[0]


@pytest.mark.parametrize(("of_array", "expected"), [(5, 5), (0, 7)])
def test_the_stamp_is_the_arrays_or_else_the_first_detections(of_array, expected):
    message = detections(of_array, (BOX,))
    message.detections[0].header = header(7)
    assert detections_stamp(message) == expected
