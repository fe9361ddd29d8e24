"""What every test runs under: DDS kept to this run, field checks on, and ROS skipped only where it cannot be had."""

import contextlib
import importlib.util
import os
import platform
import re
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from ocst_ros.io.dds import private_environment

HAS_ROS_BUILD = (platform.system(), platform.machine()) == ("Linux", "x86_64") and sys.version_info < (3, 15)
MAY_SKIP_ROS = not HAS_ROS_BUILD and importlib.util.find_spec("rclpy") is None
NO_ROS = (
    f"there is no build of ROS 2 for Python {platform.python_version()} on {platform.system()} {platform.machine()}"
)


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """A colcon workspace, outside the checkout, in which this package is built."""
    folder, package = tmp_path_factory.mktemp("workspace"), Path(__file__).parents[1]
    subprocess.run([sys.executable, "-m", "colcon", "build", "--paths", package], cwd=folder, check=True)
    return folder


def pytest_configure(config):
    config.addinivalue_line("markers", "ros: needs rclpy; skipped only where there is no build of ROS")
    run = contextlib.ExitStack()
    run.enter_context(mock.patch.dict(os.environ, run.enter_context(private_environment()), clear=True))
    config.add_cleanup(run.close)
    os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # Under nohup. Children do not inherit a handler.
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_runtest_setup(item):
    if MAY_SKIP_ROS and (item.get_closest_marker("ros") or "probe" in item.fixturenames):
        pytest.skip(NO_ROS)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    """A test module may import ROS at its top: where ROS may be skipped, the whole module is."""
    report = (yield).get_result()
    missing = r"No module named '(rclpy|\w+_(msgs|srvs|interfaces))'"
    if MAY_SKIP_ROS and report.failed and re.search(missing, report.longreprtext):
        report.outcome, report.longrepr = "skipped", (collector.nodeid, 0, NO_ROS)
