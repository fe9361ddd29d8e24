import pytest
import yaml

from ocst_ros.io.parameter_file import NotForThisNodeError, read_parameters
from ocst_ros.stream.settings import is_ros_parameter

CLEAN = "/**:\n  ros__parameters:\n    algorithm: ocst\n    lost_threshold: 0.25\n"


@pytest.fixture
def read(tmp_path):
    def save_and_read(text, **node):
        (tmp_path / "p.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_parameters(tmp_path / "p.yaml", **node)

    return save_and_read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "# Títle\n\n---\n" + CLEAN,
        CLEAN.replace("0.25", "25e-2"),
        CLEAN.replace("    lost", "/**:\n  ros__parameters:\n    lost"),
        CLEAN.replace("0.25", "0.9") + "ocst_tracker:\n  ros__parameters:\n    lost_threshold: 0.25\n",
        CLEAN + "camera:\n  ros__parameters:\n    algorithm: other\n    op: =\n    serial: 2023-45-01\n",
        CLEAN.replace("ocst\n", "ocst\t# a tab before a comment\n"),
        CLEAN.replace("    lost", "---\n/**:\n  ros__parameters:\n    lost"),
        CLEAN + "---\n",
    ],
)
def test_forms_of_the_same_file(read, text):
    assert read(text) == {"algorithm": "ocst", "lost_threshold": 0.25}


@pytest.mark.parametrize("name", ["/**", "/**/ocst_tracker", "/*/ocst_tracker", "/drone/*", "drone/ocst_tracker"])
def test_sections_that_name_a_node_in_a_namespace(read, name):
    assert read(CLEAN.replace("/**", name), namespace="/drone")["algorithm"] == "ocst"


def test_a_list_as_launch_writes_it(read):
    assert read(yaml.dump({"/**": {"ros__parameters": {"initial_box": (1, 2, 30, 40)}}})) == {
        "initial_box": [1, 2, 30, 40]
    }


def test_a_value_left_blank_is_empty_text(read):
    assert read(CLEAN + "    initial_box:\n")["initial_box"] == ""


def test_the_last_value_wins_also_in_a_section_that_comes_twice(read):
    named = CLEAN.replace("/**", "ocst_tracker").replace("0.25", "0.5")
    assert read(CLEAN + named + CLEAN.replace("0.25", "0.75"))["lost_threshold"] == 0.75


VALUES = [
    "y",
    "N",
    "yes",
    "oN",
    "Off",
    "TRUE",
    "tRUE",
    "010",
    "08",
    "0x1F",
    "-0X1f",
    "+7",
    "0b11",
    "0o7",
    "1_000",
    "1:30",
    "9223372036854775808",
    "1e3",
    "-1E-3",
    ".5",
    "5.",
    "1.2.3",
    ".inf",
    "-.INF",
    "inf",
    "+Infinity",
    "=",
    "<<",
    "2023-45-01",
    "2023-01-01",
    "'5'",
    '"true"',
    "[1,2]",
    "[a,'b']",
    "[y,n]",
    "[1.5,1e3]",
    "10,20,30,40",
    "é",
    "٣",
]


@pytest.mark.ros
def test_a_file_is_read_as_rcl_reads_it(read, tmp_path):
    import rclpy

    lines = [f"    value_{index}: {value}\t# why\n" for index, value in enumerate([*VALUES, "!!str 5", "!!float 5"])]
    nested = "---\nocst_tracker:\n  ros__parameters:\n    qos:\n      /a/b: {c: 1, d: {e: two}}\n    value_0: 3\n"
    ours = read("/**:\n  ros__parameters:\n" + "".join(lines) + nested)
    context = rclpy.Context()
    rclpy.init(args=["--ros-args", "--params-file", str(tmp_path / "p.yaml")], context=context)
    node = rclpy.create_node("ocst_tracker", context=context, automatically_declare_parameters_from_overrides=True)
    theirs = {name: parameter.value for name, parameter in node.get_parameters_by_prefix("").items()}
    node.destroy_node()
    rclpy.shutdown(context=context)
    theirs = {name: repr(value) for name, value in theirs.items() if not is_ros_parameter(name)}
    assert {name: repr(value) for name, value in ours.items()} == theirs


def test_a_namespace_as_a_level_of_its_own(read):
    assert read("drone:\n  ocst_tracker:\n    ros__parameters: {a: 1}", namespace="drone") == {"a": 1}


@pytest.mark.parametrize("name", ["ocst_tracker", "/*", "/other/**", "/drone/ocst"])
def test_a_file_for_another_node_says_whose_it_is(read, name):
    with pytest.raises(NotForThisNodeError, match=r"does not apply to /drone/ocst_tracker, only to /"):
        read(CLEAN.replace("/**", name), namespace="/drone")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no 'ros__parameters' section"),
        ("algorithm: ocst", "no 'ros__parameters' section"),
        (CLEAN.replace("__", "_"), "no 'ros__parameters' section"),
        (CLEAN.replace("    lost", "\tlost"), "not valid YAML at line 4"),
        ("/**:\n  ros__parameters:\n    algorithm:ocst", "lines of 'name: value'"),
        ("a: &a [1]\nb: *a", "line 2: ROS does not allow aliases"),
        (b"\xff\x00\x01", "not valid YAML"),
        ("[" * 5000, "not valid YAML"),
        ("#" * 2_000_000, "over the limit of 1 MB"),
    ],
    ids=range(9),
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=f"p.yaml.*{cause}") as refusal:
        read(text)
    assert "\n" not in str(refusal.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(ValueError, match=r"gone\.yaml: No such file"):
        read_parameters(tmp_path / "gone.yaml")
