"""Fixtures for tests against the real node. ROS is imported inside them, so the other tests here run without it."""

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
