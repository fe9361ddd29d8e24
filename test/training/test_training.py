"""Training, on a data folder that is generated here. `make test-training` installs PyTorch and runs all of it."""

import cv2
import numpy as np
import pytest
from footage import START, frame, pattern, scenery, walk

from ocst_ros.matcher.network import Network
from ocst_ros.tracking.cues import Cues
from ocst_ros.tracking.judge import TASKS
from training import dataset, train_judge
from training.chance import Chance
from training.examples import make_example


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, path = tmp_path_factory.mktemp("data"), walk(START, 2, 1, 20)
    for part in ("clips/walk", "photos", "cutouts"):
        (folder / part).mkdir(parents=True)
    video = cv2.VideoWriter(str(folder / "clips/walk/video.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 30, (320, 240))
    for box in path:
        video.write(frame(box))
    video.release()
    np.savetxt(folder / "clips/walk/groundtruth_rect.txt", np.add(path, (1, 1, 0, 0)), delimiter=",")
    (folder / "photos/boxes.csv").write_text("file,x,y,width,height\n0.webp,{},{},{},{}\n".format(*START))
    for seed in range(4):
        cv2.imwrite(str(folder / f"photos/{seed}.webp"), scenery(seed=seed) if seed else frame(START))
        alpha = cv2.circle(np.zeros((60, 60), np.uint8), (30, 30), 28, 255, -1)
        cv2.imwrite(str(folder / f"cutouts/faces_{seed}.webp"), np.dstack([pattern(seed), alpha]))
    return dataset.load(folder)


def test_an_empty_folder_is_refused_by_name(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/boxes.csv").write_text("file,x,y,width,height\n")
    with pytest.raises(ValueError, match="needs clips"):
        dataset.load(tmp_path)


def test_a_seed_gives_the_same_examples(data):
    first, again, other = (make_example(data, Chance(seed)) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.searches, again.searches)
    assert first.answers == again.answers != other.answers


def test_the_matchers_loss_falls_and_its_export_runs_the_same_without_pytorch(data):
    torch = pytest.importorskip("torch")
    from training import network, train_matcher

    torch.manual_seed(0)
    torch.set_num_threads(1)
    trained = network.Network()
    losses = [loss for loss, _ in train_matcher.train(trained, data, seed=0, steps=50)]
    assert np.mean(losses[-10:]) < 0.85 * np.mean(losses[:10])

    ours, (first, recent, searches, _) = Network(trained.export()), make_example(data, Chance(5))
    expected = trained(*(torch.from_numpy(np.array([crops])) for crops in (first, recent, searches)))[0].detach()
    outputs = ours.search(searches[0], ours.view(first), ours.view(recent))
    np.testing.assert_allclose(outputs[..., :8].reshape(-1, 8), expected, atol=0.02)


def test_the_taps_loss_falls(data):
    torch = pytest.importorskip("torch")
    from training import network, train_tap

    torch.manual_seed(0)
    torch.set_num_threads(1)
    losses, overlaps = np.transpose(list(train_tap.train(network.TapNetwork(), data, seed=0, steps=50)))
    assert np.mean(losses[-10:]) < 0.85 * np.mean(losses[:10])
    assert np.mean(overlaps[-10:]) > np.mean(overlaps[:10]) + 0.05


def test_a_judge_is_fitted_to_runs_and_gives_no_cue_a_negative_weight(data):
    pytest.importorskip("sklearn", minversion="1.10")
    weights = train_judge.train(data, seed=0, use_matcher=True, rounds=[8])
    for task in TASKS:
        cues = {name: weight for name, weight in weights[task].items() if name != "bias"}
        assert cues.keys() <= set(Cues._fields)
        assert min(cues.values()) > 0
        assert cues.keys() & {"heat", "overlap", "identity"}
