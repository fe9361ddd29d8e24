import pytest

from ocst_ros.stream.sources import CameraLock


def sources(*frames):
    """The initial of each frame's source. A frame is (frame_id, number, publishers); they come 0.25 s apart."""
    lock = CameraLock()
    return "".join(lock.source(*frame, now=count / 4).name[0] for count, frame in enumerate(frames))


def run(frame_id, first, count, publishers):
    return [(frame_id, number, publishers) for number in range(first, first + count)]


def interleaved(one, other):
    return [frame for pair in zip(one, other, strict=True) for frame in pair]


@pytest.mark.parametrize("publishers", [2, 1], ids=["two nodes", "through one relay"])
def test_a_camera_with_another_frame_id_is_left_out(publishers):
    both = interleaved(run("rear", 1, 5, publishers), run("front", 4, 5, publishers))
    assert sources(*run("front", 1, 3, 1), *both) == "FFF" + "OF" * 5


def test_the_other_camera_takes_over_only_once_the_first_has_gone_and_not_unnoticed():
    assert sources(*run("front", 1, 2, 1), *run("rear", 1, 8, 2), *run("rear", 9, 6, 1)) == "FF" + "O" * 11 + "SFF"


@pytest.mark.parametrize("first", [1, 3, 500])
def test_cameras_with_one_frame_id_are_both_refused_until_one_stops(first):
    both = interleaved(run("camera", first, 5, 2), run("camera", 4, 5, 2))
    found = sources(*run("camera", 1, 3, 1), *both, *run("camera", 9, 6, 2))
    assert found[:3] == "FFF" and found[3:13:2] == "UUUUU" and found[-2:] == "FF"


def test_of_two_cameras_that_were_there_from_the_start_neither_is_followed():
    assert sources(*interleaved(run("front", 1, 4, 2), run("rear", 1, 4, 2))) == "F" + "U" * 7


def test_an_idle_publisher_and_dropped_frames_do_no_harm():
    assert sources(*[("camera", number, 2) for number in (1, 2, 5, 6, 14)]) == "FFFFF"


def test_without_sequence_numbers_any_second_publisher_is_suspect():
    assert sources(*[("camera", None, publishers) for publishers in (1, 1, 2, 2)]) == "FFUU"


def test_a_lone_publisher_may_switch_cameras():
    assert sources(*run("front", 1, 3, 1), *run("rear", 4, 4, 1)) == "FFFOSFF"


def test_a_lone_camera_may_count_its_frames_in_frame_id():
    assert sources(*[(str(number), number, 1) for number in range(5)]) == "FFFFF"
