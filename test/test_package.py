"""The package as colcon installs it."""

import subprocess
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[1]


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.*") if "__pycache__" not in path.parts}


@pytest.fixture
def prefix(workspace):
    return workspace / "install" / "ocst_ros"


def test_every_source_launch_and_configuration_file_is_installed(prefix):
    (package,) = (path.parent for path in prefix.rglob("ocst_ros/__init__.py"))
    assert files_in(package) == files_in(ROOT / "ocst_ros")
    share = prefix / "share" / "ocst_ros"
    assert files_in(share / "launch") == files_in(ROOT / "launch")
    configuration = {path for path in files_in(ROOT / "config") if path.suffix != ".py"}
    assert files_in(share / "config") == configuration | {Path("fastdds.xml")}
    assert (prefix / "share/ament_index/resource_index/packages/ocst_ros").exists()


@pytest.mark.parametrize("program", ["ocst", "tracker_node"])
def test_the_programs_run_from_where_ros2_run_looks(workspace, program):
    script = f". install/local_setup.sh && install/ocst_ros/lib/ocst_ros/{program} --help"
    assert subprocess.check_output(["sh", "-c", script], cwd=workspace, text=True).startswith(f"usage: {program}")


def test_package_xml_and_setup_py_agree(prefix):
    (built,) = prefix.rglob("*.egg-info")
    from_setup = metadata.PathDistribution(built).metadata
    manifest = ElementTree.parse(ROOT / "package.xml")
    for tag, field in {"version": "Version", "description": "Summary", "license": "License"}.items():
        assert manifest.findtext(tag) == from_setup[field]
