import pytest
from demo_bag import camera_info, roi, write_bag

from ocst_ros.io.recordings import open_recording
from ocst_ros.io.ros_messages import CAMERA_INFO_TYPE, ROI_TYPE
from ocst_ros.stream.side_topics import side_topics

BOX = roi((1, 2, 30, 40))


def bag_with(tmp_path, topics):
    return open_recording(write_bag(tmp_path / "bag", 1, [(0, name, message) for name, message in topics.items()]))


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
