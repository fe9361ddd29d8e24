import numpy as np
import pytest
from demo_bag import image

from ocst_ros.io.bags.message_types import deserialise
from ocst_ros.io.images import read_image
from ocst_ros.io.recordings import RecordedImage
from ocst_ros.io.ros_messages import IMAGE_TYPES, RAW_TYPE, stamp_of
from ocst_ros.io.serialising import serialised, serialised_image


def planes(frame):
    return np.array([plane.pixels for plane in frame.planes])


@pytest.mark.parametrize("kind", IMAGE_TYPES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(7, 9), (7, 9, 3), (7, 9, 4)])
def test_the_node_gets_the_pixels_that_ocst_track_reads(kind, dtype, shape):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)
    record = RecordedImage(0, 1_500_000_000, 0, pixels)
    message = deserialise(serialised_image(record, kind), kind, ros1=False)
    assert np.array_equal(planes(read_image(message)), planes(record.frame()))
    assert stamp_of(message) == record.stamp


def test_a_bags_message_is_sent_unchanged():
    message = image(0, encoding="rgb8")
    assert serialised_image(RecordedImage(0, 0, 0, message), RAW_TYPE) == serialised(message, RAW_TYPE)
