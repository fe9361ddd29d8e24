import pytest

from ocst_ros.stream.arguments import Arguments
from ocst_ros.stream.settings import NodeSettings, checked_parameter, split_parameters


def parameters(*words):
    warnings = []
    return Arguments.parse(list(map(str, words))).parameters("ocst_tracker", "/drone", warnings.append), warnings


@pytest.fixture
def file(tmp_path):
    def save(lines, section="/**"):
        (tmp_path / "p.yaml").write_text(f"{section}:\n  ros__parameters: {{{lines}}}\n")
        return tmp_path / "p.yaml"

    return save


def test_rclpy_gets_all_but_the_parameters():
    arguments = Arguments.parse(["node", "--ros-args", "-p", "a:=1", "-r", "camera_info:=/i", "--params-file", "f"])
    assert arguments.for_rclpy == ["node", "--ros-args", "-r", "camera_info:=/i"]
    assert arguments.remaps("camera_info") and not arguments.remaps("image")


def test_a_later_value_wins_whatever_its_section(file):
    named = file("algorithm: ocst, lost_threshold: 0.2", "/drone/ocst_tracker")
    words = ["-p", "algorithm:=wrong", "--params-file", named, "-p", "lost_threshold:=0.4"]
    assert parameters(*words) == ({"algorithm": "ocst", "lost_threshold": 0.4}, [])


def test_a_value_for_one_node():
    values, _ = parameters("-p", "ocst_tracker:rectified:=true", "-p", "other:algorithm:=ocst")
    assert values == {"rectified": True}


def test_what_ros2_param_dump_adds_is_no_mistake(file):
    dumped = "use_sim_time: true, start_type_description_service: true, qos_overrides: {/a: {publisher: {depth: 1}}}"
    values, warnings = parameters("--params-file", file(dumped))
    assert values["qos_overrides./a.publisher.depth"] == 1 and not warnings
    assert split_parameters(values) == ({}, {})


def test_a_misspelt_name_is_reported_and_the_rest_applies(file):
    values, (warning,) = parameters("--params-file", file("lost_treshold: 0.5, algorithm: OCST"))
    assert values == {"algorithm": "ocst"}
    assert warning.endswith("p.yaml: unknown setting 'lost_treshold'; the nearest is 'lost_threshold'")


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("lost_threshold:=7", "lost_threshold is 7, but must be a number from 0 to 1"),
        ("image_timeout:=0,5", "image_timeout is '0,5', but must be a number"),
        ("retarget_after:=-1", "retarget_after is -1, but must be a number from 0 to 3600"),
        ("start_on_detection:=never", "start_on_detection is 'never', but must be true or false"),
        ("detection_letterbox:=2", "detection_letterbox is 2, but must be true or false"),
        ("algorithm=ocst", "name:=value"),
        ("initial_box:=[1,2", "not valid YAML"),
    ],
)
def test_a_wrong_value_is_an_error(word, cause):
    with pytest.raises(ValueError, match=cause):
        parameters("-p", word)


@pytest.mark.parametrize(
    "text",
    ["10,20.5,30,40", "'10, 20.5, 30, 40'", "[10, 20.5, 30, 40]", "10 20.5 30 40", "10;20.5;30;40", "(1e1,20.5,30,40)"],
)
def test_forms_of_a_box(text):
    assert parameters("-p", f"initial_box:={text}") == ({"initial_box": "10,20.5,30,40"}, [])


@pytest.mark.parametrize(
    "text", ["1,2,3", "1,2,3,4,5", "10,20,5,30,40", "1,2,0,4", "1,2,nan,4", "a,b,c,d", "7", "true"]
)
def test_a_bad_box_is_reported_and_leaves_no_target(text):
    values, (warning,) = parameters("-p", f"initial_box:={text}")
    assert values == {} and "must be four numbers" in warning


@pytest.mark.parametrize("text", ["640,384", "'640, 384'", "[640, 384]", "[640.0, 384]", "640x384", "640 384"])
def test_forms_of_a_size(text):
    assert parameters("-p", f"detection_image_size:={text}") == ({"detection_image_size": "640,384"}, [])


@pytest.mark.parametrize("text", ["640", "1,2,3", "0,480", "-640,480", "640.5,480", "8193,1", "nan,1", "a,b", "true"])
def test_a_bad_size_is_an_error(text):
    with pytest.raises(ValueError, match=r"detection_image_size is \S+, but must be .* width,height, from 1 to 8192"):
        parameters("-p", f"detection_image_size:={text}")


def test_a_class_may_be_a_number():
    assert checked_parameter("detection_class", 0) == "0"


def test_parameters_are_split_between_the_tracker_and_the_node():
    for_tracker, for_node = split_parameters({"search_radius": 20, "image_timeout": 2, "use_sim_time": True})
    assert for_tracker == {"search_radius": 20.0} and NodeSettings(**for_node).image_timeout == 2.0
