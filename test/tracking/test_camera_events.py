"""What cameras do, on a photograph: the target stays in view throughout, and so must stay tracked."""

import cv2
import numpy as np
import pytest
from footage import ALGORITHMS, is_on, paste, photograph, walk

from ocst_ros import Box, Tracker

pytestmark = pytest.mark.parametrize("algorithm", ALGORITHMS)
PATH = walk(Box(300, 170, 30, 70), 0.6, 0.2, 50)
EVENT = 20


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def counts(image):
    return grey(image) // 2 + np.uint16(8000)


def lamp(image, share):
    glow = np.exp(-np.square((np.arange(image.shape[1])[:, None] - 300) / 40))
    return np.clip(image * (1 + share * glow * (0.5, 0.9, 1.2)), 0, 255).astype(np.uint8)


def survives(algorithm, film, most_lost=3):
    """`film` takes a frame, its box and the frames since the event, and gives the frame and box that are seen."""
    (first, box), *rest = (film(paste(photograph(), box), box, index - EVENT) for index, box in enumerate(PATH))
    tracker = Tracker(algorithm=algorithm)
    tracker.init(first, box)
    track = [(tracker.update(image), box) for image, box in rest]
    assert all(seen.lost or is_on(seen, box, 0.3) for seen, box in track)
    assert sum(seen.lost for seen, _ in track) <= most_lost
    assert is_on(*track[-1], 0.6)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (np.asarray, lambda image: image // 8),
        (np.asarray, lambda image: cv2.convertScaleAbs(image, alpha=2)),
        (np.asarray, lambda image: cv2.transform(image, np.diag([0.55, 1, 1.3]))),
        (np.asarray, grey),
        (grey, np.asarray),
        (grey, lambda image: 255 - grey(image)),
        (counts, lambda image: counts(image) + np.uint16(100)),
        (counts, lambda image: counts(image) - np.uint16(300)),
        (np.asarray, counts),
    ],
    ids=[
        "dark",
        "bright",
        "white balance",
        "night mode",
        "day mode",
        "polarity",
        "counts up",
        "counts down",
        "to thermal",
    ],
)
def test_a_step_of_the_light(algorithm, before, after):
    survives(algorithm, lambda image, box, since: ((after if since >= 0 else before)(image), box))


def test_a_lamp_switched_on_beside_the_target_in_h264(algorithm):
    av = pytest.importorskip("av")
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height, encoder.pix_fmt = 640, 426, "yuv420p"
    encoder.options = {"crf": "30", "tune": "zerolatency", "threads": "1"}

    def film(image, box, since):
        lit = av.VideoFrame.from_ndarray(lamp(image[:426], np.clip(since / 4, 0, 1)), format="bgr24")
        lit.pts = since + EVENT
        (decoded,) = decoder.decode(*encoder.encode(lit))
        return decoded.to_ndarray(format="bgr24"), box

    survives(algorithm, film)


@pytest.mark.parametrize(
    ("frames", "degrees", "zoom", "pan"), [(10, 90, 1, 0), (1, 0, 2, 0), (1, 0, 1, 180)], ids=["roll", "zoom", "whip"]
)
def test_a_sudden_move(algorithm, frames, degrees, zoom, pan):
    def film(image, box, since):
        done = np.clip(since / frames, 0, 1)
        matrix = cv2.getRotationMatrix2D((320, 213), degrees * done, zoom**done) + np.array(
            [[0, 0, pan * done], [0] * 3]
        )
        moved = box.turned(np.radians(degrees * done)).scaled(zoom**done, zoom**done)
        image = cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
        return image, moved.centred_on(matrix @ (*box.centre, 1))

    survives(algorithm, film, most_lost=frames + 1)  # Eq. (6) may flag the frames of the move itself
