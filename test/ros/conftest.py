"""Fixtures for tests against the real node. ROS is imported inside them, so the other tests here run without it."""

from pathlib import Path

import pytest
import vision_messages


@pytest.fixture(scope="session")
def vision_environment():
    """Makes vision_msgs importable in the tests; give it to `start_node` as `environment` for the node too."""
    return provided("vision_msgs")


@pytest.fixture(scope="session")
def yolo_environment():
    """The same, with yolo_msgs too."""
    return provided("vision_msgs", "yolo_msgs")


@pytest.fixture(scope="session")
def tf_environment():
    """The same, with tf2_msgs too."""
    return provided("vision_msgs", "tf2_msgs")


def provided(*packages):
    try:
        return vision_messages.provide(packages)
    except vision_messages.MissingToolError as error:
        cause = str(error)
    pytest.fail(cause, pytrace=False)


@pytest.fixture
def probe():
    from harness import Probe

    made = Probe()
    yield made
    made.close()


@pytest.fixture
def start_node(probe):
    """Starts a NodeProcess, by default with timeouts that neither a busy machine nor a repeated frame sets off."""
    from harness import NodeProcess

    nodes = []

    def start(*arguments, namespace=probe.namespace, is_awaited=True, **options):
        nodes.append(NodeProcess(namespace, *arguments, **{"image_timeout": 3600, "frozen_timeout": 0} | options))
        if is_awaited:
            nodes[-1].wait_for_log("ready: ")
        return nodes[-1]

    yield start
    for node in nodes:
        node.stop()
    for node in nodes:
        assert "Traceback" not in node.log, node.log


@pytest.fixture
def start_example(start_node):
    """Starts a program of examples/ in the probe's namespace, with these parameters."""

    def start(name, **parameters):
        return start_node(program=[Path(__file__).parents[2] / "examples" / name], is_awaited=False, **parameters)

    return start
