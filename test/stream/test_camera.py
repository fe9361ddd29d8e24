import pytest

from ocst_ros.stream.camera import Watchdog, sibling_camera_info, silence_cause, transport_topic

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"


@pytest.mark.parametrize("given", ["/left/image_raw", "/left/image_raw/compressed"])
def test_topics_beside_the_image(given):
    assert transport_topic(given, "compressed") == "/left/image_raw/compressed"
    assert sibling_camera_info(given) == "/left/camera_info"


@pytest.mark.parametrize(
    ("transport", "published", "is_reliable", "cause"),
    [
        ("raw", {}, True, "ROS_DOMAIN_ID"),
        ("raw", {"/camera/image_raw": [IMAGE]}, True, "to /camera/image_raw"),
        ("raw", {"/image/compressed": [COMPRESSED]}, True, "image_transport:=compressed"),
        ("raw", {"/image": [COMPRESSED]}, True, "image_transport:=compressed"),
        ("compressed", {"/image": [IMAGE]}, True, "image_transport:=raw"),
        ("raw", {"/image": ["std_msgs/msg/String"]}, True, "carries std_msgs/msg/String"),
        ("raw", {"/image": [IMAGE]}, True, "stalled"),
        ("raw", {"/image": [IMAGE]}, False, "best effort"),
    ],
)
def test_the_likely_cause_of_silence(transport, published, is_reliable, cause):
    assert cause in silence_cause(transport_topic("/image", transport), transport, published, is_reliable)


def expiries(fed, *checks):
    watchdog = Watchdog()
    watchdog.feed(*fed)
    return [watchdog.has_expired(steady, simulated, timeout=0.5) for steady, simulated in checks]


def test_it_is_expired_before_the_first_image():
    assert Watchdog().has_expired(0, 0, timeout=3600)


def test_it_goes_by_the_steady_clock_without_simulated_time():
    assert expiries((10, 0), (10.4, 0), (10.6, 0)) == [False, True]


def test_a_paused_bag_is_not_a_dead_camera():
    assert expiries((10, 70), (500, 70), (501, 70.4), (502, 70.6)) == [False, False, True]


@pytest.mark.parametrize("simulated_when_fed", [0, 900], ids=["starts", "jumps back"])
def test_the_wait_begins_anew_when_the_clock(simulated_when_fed):
    assert expiries((10, simulated_when_fed), (10.1, 70), (10.2, 70.4), (10.3, 70.6)) == [False, False, True]


def test_only_an_image_ends_a_timeout():
    assert expiries((10, 70), (11, 71), (12, 5)) == [True, True]


@pytest.mark.parametrize("transport", ["ffmpeg", "foxglove"])
def test_a_video_topic_has_the_camera_info_of_its_image(transport):
    assert sibling_camera_info(f"/left/image_raw/{transport}") == "/left/camera_info"
