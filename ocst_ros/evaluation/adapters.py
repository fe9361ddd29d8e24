"""One interface to the trackers that can be scored: ours, and OpenCV's where they are installed."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ocst_ros.box import Box
from ocst_ros.settings import SETTINGS

Step = Callable[[np.ndarray, float | None], Sequence[float] | None]
"""Takes the next frame and its stamp in seconds, if it has one. Gives the box, or None when the target is lost."""

OURS = SETTINGS["algorithm"].choices
PEERS = {
    "csrt": "CSRT",
    "kcf": "KCF",
    "mosse": "MOSSE",
    "mil": "MIL",
    "boosting": "Boosting",
    "medianflow": "MedianFlow",
    "tld": "TLD",
    "nano": "Nano",
    "vit": "Vit",
}
_NETWORKS = {
    "nano": {"backbone": "nanotrack_backbone_sim.onnx", "neckhead": "nanotrack_head_sim.onnx"},
    "vit": {"net": "object_tracking_vittrack_2023sep.onnx"},
}


class Adapter(NamedTuple):
    """`start` takes the first frame, the only label that a tracker ever sees, and the stamp."""

    start: Callable[[np.ndarray, Box, float | None], Step]
    needs_bgr: bool = False


def adapter_for(name: str, settings: Mapping[str, Any], models: Path = Path("models")) -> Adapter:
    """`settings` are for ours, and the folder `models` for OpenCV's networks. Raises ValueError if it cannot run."""
    if name in OURS:
        return Adapter(partial(_start_ours, {**settings, "algorithm": name}))
    if name not in PEERS:
        raise ValueError(f"unknown tracker {name!r}; choose from {', '.join([*OURS, *PEERS])}")
    return Adapter(partial(_start_peer, _peer_factory(name, models)), needs_bgr=True)


def _start_ours(settings: dict[str, Any], frame: np.ndarray, box: Box, stamp: float | None) -> Step:
    from ocst_ros.tracker import Tracker  # Slow to import, so it waits until the arguments have been checked.

    tracker = Tracker(**settings)
    tracker.init(frame, box, stamp)

    def step(image: np.ndarray, stamp: float | None) -> Box | None:
        seen = tracker.update(image, stamp)
        return None if seen.lost else seen.box

    return step


def _peer_factory(name: str, models: Path) -> Callable[[], Any]:
    kind = f"Tracker{PEERS[name]}"
    module = next((module for module in (cv2, getattr(cv2, "legacy", None)) if hasattr(module, f"{kind}_create")), None)
    if module is None:
        raise ValueError(f"OpenCV {cv2.__version__} here has no {name}; it is in opencv-contrib-python-headless")
    create = getattr(module, f"{kind}_create")
    if name not in _NETWORKS:
        return create
    parameters = getattr(module, f"{kind}_Params")()
    for field, file_name in _NETWORKS[name].items():
        if not (models / file_name).is_file():
            raise ValueError(f"{name} needs {models / file_name}; name the folder that holds it with --models")
        if not str(models).isprintable():  # OpenCV would crash.
            raise ValueError(f"OpenCV cannot open {models}, whose name is not UTF-8")
        setattr(parameters, field, str(models / file_name))
    return partial(create, parameters)


def _start_peer(create: Callable[[], Any], frame: np.ndarray, box: Box, _: float | None) -> Step:
    try:
        peer = create()
        peer.init(frame, tuple(map(round, box)))
    except cv2.error as error:
        raise ValueError(f"OpenCV's tracker cannot start: {error}") from None

    def step(image: np.ndarray, _: float | None) -> Sequence[float] | None:
        try:
            is_found, found = peer.update(image)
        except cv2.error:  # Some raise when their box leaves the frame.
            return None
        return found if is_found else None

    return step
