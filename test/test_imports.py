"""Imports point one way, ROS stays in its corner, and whatever is imported is declared."""

import ast
import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
# From the top down. Each imports only from itself and from the rows below it.
LAYERS = [
    ("cli",),
    ("ros",),
    ("stream", "evaluation"),
    ("io",),
    ("__init__", "warm_up"),
    ("tracker",),
    ("tracking", "association", "saved_target"),
    ("algorithms", "matcher", "camera"),
    ("features", "learning"),
    ("frame", "settings", "kernel", "lanes"),
    ("box", "files"),
]
DEPTHS = {part: depth for depth, row in enumerate(LAYERS) for part in row}
DISTRIBUTIONS = {"cv2": "opencv-contrib-python-headless", "sklearn": "scikit-learn", "yaml": "PyYAML"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


FILES = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in (ROOT / "ocst_ros").rglob("*.py")}
IMPORTS = {module: set(imported_by(path)) for module, path in FILES.items()}
OURS = {module: names & FILES.keys() for module, names in IMPORTS.items()}


def part(module):
    """The package or module directly under ocst_ros."""
    return [*module.split("."), "__init__"][1]


def libraries(module):
    return {name.partition(".")[0] for name in IMPORTS[module]} - {"ocst_ros", *sys.stdlib_module_names}


def is_ros(library):
    return library == "rclpy" or library.endswith(("_msgs", "_srvs", "_interfaces"))


def needs_ros(module):
    return any(map(is_ros, libraries(module))) or any(map(needs_ros, OURS[module]))


def test_imports_point_one_way():
    graphlib.TopologicalSorter(OURS).prepare()  # raises CycleError
    assert set(map(part, FILES)) <= DEPTHS.keys(), "give the new module a place in LAYERS"
    upward = [
        (module, name)
        for module, names in IMPORTS.items()
        for name in names
        if name in FILES or name == "ocst_ros"
        if part(name) != part(module) and DEPTHS[part(name)] <= DEPTHS[part(module)]
    ]
    assert upward == []


def test_only_the_node_and_the_replay_need_ros():
    needing = set(filter(needs_ros, FILES))
    assert {module for module in needing if ".ros." not in module} == {"ocst_ros.cli.demo", "ocst_ros.cli.replay"}
    assert {module for module in FILES.keys() - needing if part(module) == "ros"} == {"ocst_ros.ros.__init__"}


def test_the_node_does_not_load_pyav():
    def needs_pyav(module):
        return "av" in libraries(module) or any(map(needs_pyav, OURS[module]))

    assert needs_pyav("ocst_ros.cli.track_job")
    assert not any(map(needs_pyav, ["ocst_ros.__init__", "ocst_ros.ros.main", "ocst_ros.ros.node", "ocst_ros.tracker"]))


def test_the_streams_decisions_read_no_clock():
    assert [module for module in FILES if part(module) == "stream" and IMPORTS[module] & {"time", "datetime"}] == []


def test_every_library_is_declared():
    declared = (ROOT / "setup.py").read_text("utf-8") + (ROOT / "package.xml").read_text("utf-8")
    used = {DISTRIBUTIONS.get(library, library) for module in FILES for library in libraries(module)}
    assert [name for name in used if not re.search(f'"{name}>=|>{name}</exec_depend>', declared)] == []


def test_every_requirement_is_reached():
    required = re.search(r"install_requires=\[(.*?)\n    \]", (ROOT / "setup.py").read_text("utf-8"), re.DOTALL)[1]
    used = {DISTRIBUTIONS.get(library, library) for module in FILES for library in libraries(module)}
    through_others = {"coverage", "pillow"}  # setup.py says why
    assert set(re.findall(r'"([\w-]+)>=', required)) - used == through_others
