"""The Python API, `ocst track` and the live node agree, also through a loss of the target."""

import numpy as np
import pytest
from harness import image_message
from recorded import Make, box_option, by_the_api, csv_numbers, images, numbers, scene, stamp, write_bag

from ocst_ros.cli.main import main

pytestmark = pytest.mark.ros


@pytest.mark.parametrize("algorithm", ["corsvm", "ocst"])
def test_the_api_the_command_and_the_node_give_the_same_boxes(probe, start_node, tmp_path, algorithm):
    frames = images(180)
    expected = numbers(by_the_api(frames, scene(0)[1], algorithm=algorithm, outlier_share=0.4))
    is_lost = expected[:, 5] == 1
    assert 0 < is_lost.sum() < 120

    parameters, table = tmp_path / "node.yaml", tmp_path / "track.csv"
    values = f"algorithm: {algorithm}, outlier_share: 0.4, initial_box: '{box_option()}'"
    parameters.write_text(f"/**:\n  ros__parameters: {{{values}}}\n")
    bag = write_bag(tmp_path / "bag", Make().camera(frames))
    assert main(["track", str(bag), "--params-file", str(parameters), "--csv", str(table)]) == 0
    np.testing.assert_allclose(csv_numbers(table), expected, atol=1e-3)

    start_node("--params-file", parameters)
    camera = probe.camera()
    answers = [camera.step(image_message(frame), stamp(index)) for index, frame in enumerate(frames)]
    assert [answer.lost for answer in answers] == is_lost.tolist()
    np.testing.assert_allclose([answer.box for answer in answers if answer.box], expected[~is_lost, :4], atol=1e-3)
