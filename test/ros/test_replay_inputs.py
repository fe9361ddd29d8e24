import numpy as np
import pytest
from demo_bag import camera_info, image, roi, write_bag

from ocst_ros.io.bags.message_types import CAMERA_INFO_TYPE, IMAGE_TYPES, ROI_TYPE, deserialise
from ocst_ros.io.images import read_image
from ocst_ros.io.recordings import Shot, nanoseconds, open_recording
from ocst_ros.ros.replay_inputs import RAW_TYPE, serialised, serialised_shot, side_topics

BOX = roi((1, 2, 30, 40))


def bag_with(tmp_path, topics):
    return open_recording(write_bag(tmp_path / "bag", 1, [(0, name, message) for name, message in topics.items()]))


def planes(frame):
    return np.array([plane.pixels for plane in frame.planes])


@pytest.mark.parametrize("kind", IMAGE_TYPES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(7, 9), (7, 9, 3), (7, 9, 4)])
def test_the_node_gets_the_pixels_that_ocst_track_reads(kind, dtype, shape):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)
    shot = Shot(0, 1_500_000_000, 0, pixels)
    message = deserialise(serialised_shot(shot, kind), kind, ros1=False)
    assert np.array_equal(planes(read_image(message)), planes(shot.frame()))
    assert nanoseconds(message.header.stamp) == shot.stamp


def test_a_bags_message_is_sent_unchanged():
    message = image(0, encoding="rgb8")
    assert serialised_shot(Shot(0, 0, 0, message), RAW_TYPE) == serialised(message, RAW_TYPE)


def test_recorded_answers_and_other_cameras_are_left_out(tmp_path):
    topics = {"/target/bbox": BOX, "/pick": BOX, "/camera/camera_info": camera_info(0), "/rear/info": camera_info(0)}
    bag = bag_with(tmp_path, topics)
    assert side_topics(bag, {}, has_box=False) == {ROI_TYPE: "/pick", CAMERA_INFO_TYPE: "/camera/camera_info"}
    assert side_topics(bag, {ROI_TYPE: "None", CAMERA_INFO_TYPE: "rear/info"}, False) == {
        CAMERA_INFO_TYPE: "/rear/info"
    }


def test_the_users_box_is_not_overruled_by_the_bag_unasked(tmp_path):
    bag = bag_with(tmp_path, {"/pick": BOX})
    assert side_topics(bag, {}, has_box=True) == {}
    assert side_topics(bag, {ROI_TYPE: "/pick"}, has_box=True) == {ROI_TYPE: "/pick"}


def test_among_several_topics_the_nodes_own_is_taken_or_all_are_listed(tmp_path):
    bag = bag_with(tmp_path, {"/one": BOX, "/two": BOX})
    assert side_topics(bag, {}, False, preferred=["/two"]) == {ROI_TYPE: "/two"}
    with pytest.raises(ValueError, match="--roi-topic from /one, /two"):
        side_topics(bag, {}, False)
