from collections import defaultdict
from types import SimpleNamespace

import pytest

from ocst_ros.box import Box
from ocst_ros.stream.messages import Messages
from ocst_ros.stream.track_manager import Report


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        (Box(10.4, 20.6, 30.4, 40.0), (10, 21, 31, 40)),
        (Box(-5.0, 230.0, 30.0, 40.0), (0, 230, 25, 10)),
        (Box(319.8, -39.9, 30.0, 40.0), (319, 0, 1, 1)),
    ],
)
def test_the_bbox_is_rounded_inside_the_image_and_never_looks_lost(box, expected):
    messages = Messages(defaultdict(lambda: SimpleNamespace)).for_frame(Report(box, 0.9, False), None, 320, 240)
    roi = dict(messages)["target/bbox"]
    assert (roi.x_offset, roi.y_offset, roi.width, roi.height) == expected
