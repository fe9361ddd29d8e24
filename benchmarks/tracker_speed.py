"""How the tracker's time depends on its input, as a Markdown table: python benchmarks/tracker_speed.py

Each figure is the median, over several rounds, of the mean time of a call, as a multiple of an ordinary frame of the
same round: a 40 px target in a 640x480 BGR image. Every frame is freshly copied, as a camera's would be.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread, warm_up

use_one_thread()

import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace

import cv2
import numpy as np

from ocst_ros import Box, Tracker
from ocst_ros.evaluation.tables import table
from ocst_ros.frame import Frame
from ocst_ros.io.demo_clip import draw_target
from ocst_ros.io.images import read_image
from ocst_ros.settings import SETTINGS

VGA, UHD = (640, 480), (3840, 2160)
ROUNDS, FRAMES, POSES = 5, 120, 6
ENCODERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "bgr8": lambda bgr: bgr,
    "mono8": lambda bgr: bgr[:, :, 1],
    "mono16": lambda bgr: bgr[:, :, 1] * np.uint16(257),
    "32FC1": lambda bgr: bgr[:, :, 1].astype(np.float32),
    "rgba16": lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2RGBA) * np.uint16(257),
    "yuyv": lambda bgr: to_yuyv(bgr),
    "bayer_rggb8": lambda bgr: to_bayer(bgr),
}


def to_yuyv(bgr: np.ndarray) -> np.ndarray:
    luma, red, blue = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb))
    blue[:, 1::2] = red[:, ::2]
    return np.dstack([luma, blue])


def to_bayer(bgr: np.ndarray) -> np.ndarray:
    mosaic = bgr[:, :, 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = bgr[::2, ::2, 2], bgr[1::2, 1::2, 0]
    return mosaic


class Scene:
    """The demo's flower, `side` px across, swaying in the middle of a frame of `size`."""

    def __init__(self, size: tuple[int, int], side: float, encoding: str = "bgr8", big_endian: bool = False) -> None:
        zoom = side / 40
        left, top = size[0] / 2 - 320 * zoom, size[1] / 2 - 210 * zoom
        placement = np.array([[zoom, 0, left], [0, zoom, top]])
        boxes = [Box(300 + 1.5 * pose, 190 + pose, 40, 40) for pose in range(POSES)]
        images = (
            cv2.warpAffine(draw_target(box), placement, size, borderMode=cv2.BORDER_WRAP) for box in [*boxes, None]
        )
        *self._poses, self._empty = (ENCODERS[encoding](image) for image in images)
        self._encoding, self._big_endian = encoding, big_endian
        self.box = Box(left + 300 * zoom, top + 190 * zoom, side, side)

    def frames(self, hidden: bool = False) -> Iterator[Frame]:
        for index in range(FRAMES):
            image = self._empty if hidden else self._poses[POSES - 1 - abs(index % (2 * POSES - 2) - POSES + 1)]
            data = (image.byteswap() if self._big_endian else image).tobytes()
            height, width = image.shape[:2]
            layout = {"encoding": self._encoding, "is_bigendian": self._big_endian, "step": len(data) // height}
            yield read_image(SimpleNamespace(height=height, width=width, data=data, **layout))


def seconds(algorithm: str, scene: Scene, job: str) -> float:
    tracker, total = Tracker(algorithm=algorithm), 0.0
    tracker.init(next(scene.frames()), scene.box)
    for frame in scene.frames(hidden=job == "search"):
        began = time.perf_counter()
        seen = tracker.init(frame, scene.box) if job == "init" else tracker.update(frame)
        total += time.perf_counter() - began
        if seen.lost != (job == "search"):
            raise SystemExit(
                f"{algorithm} was wrongly {'lost' if seen.lost else 'not lost'}, so its time means nothing"
            )
    return total / FRAMES


def main() -> None:
    warm_up()
    ordinary, large = Scene(VGA, 40), Scene(UHD, 40)
    cases = {
        "a 4K frame": (large, "track"),
        "a 600 px target in a 4K frame": (Scene(UHD, 600), "track"),
        "`init`": (ordinary, "init"),
        "searching while lost": (ordinary, "search"),
        "searching while lost, 4K": (large, "search"),
        **{encoding: (Scene(VGA, 40, encoding), "track") for encoding in list(ENCODERS)[1:]},
        "mono16, big-endian": (Scene(VGA, 40, "mono16", big_endian=True), "track"),
    }
    algorithms, columns = SETTINGS["algorithm"].choices, []
    for algorithm in algorithms:
        times = np.array(
            [[seconds(algorithm, *case) for case in [(ordinary, "track"), *cases.values()]] for _ in range(ROUNDS)]
        )
        ratios = np.median(times[:, 1:] / times[:, :1], axis=0)
        columns.append([f"{1e3 * np.median(times[:, 0]):.2f} ms", *(f"{ratio:.2f}" for ratio in ratios)])
    print(table(["", *algorithms], list(zip(["an ordinary frame", *cases], *columns, strict=True))))


if __name__ == "__main__":
    main()
