"""The data folder: labelled clips, photographs with boxes, and cut-outs."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ocst_ros.box import Box
from training.sprites import Edge, Sprite

TARGET_SIZE = 36  # pixels: larger things are shrunk to this, which is ample for the matcher's crops
CUTOUT_SIDE = 46
CONTEXT = 7  # sizes of a box that are kept around it
LEAST_SIDE, MOST_SHARE = 9, 0.4  # of a box in a photograph: a larger one has no surroundings


class Dataset(NamedTuple):
    photos: list[np.ndarray]
    things: list[list[Sprite]]  # for each photograph that has boxes
    clips: list[list[Sprite]]
    cutouts: list[np.ndarray]
    faces: list[np.ndarray]


def read_clip(folder: Path) -> Iterator[tuple[np.ndarray, Box]]:
    """Each frame with its box, which is NaN where the target is absent."""
    video = cv2.VideoCapture(str(folder / "video.mp4"))
    for label in np.loadtxt(folder / "groundtruth_rect.txt", delimiter=",") - (1, 1, 0, 0):
        yield video.read()[1], Box(*label.tolist())


def clip_folders(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob("clips/*/video.mp4"))


def load(folder: Path) -> Dataset:
    boxes = defaultdict(list)
    with (folder / "photos/boxes.csv").open(newline="") as table:
        for row in csv.DictReader(table):
            boxes[row["file"]].append(Box(*(float(row[side]) for side in Box._fields)))
    photos, things = [], []
    for path in sorted(folder.glob("photos/*.webp")):
        photo = _read(path)
        largest = MOST_SHARE * photo.shape[0] * photo.shape[1]
        if usable := [box for box in boxes[path.name] if min(box[2:]) >= LEAST_SIDE and box.area < largest]:
            things.append([_in_context(photo, box) for box in usable])
        photos.append(photo)
    clips = [
        [_in_context(cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA), box) for frame, box in read_clip(clip) if box.area > 16]
        for clip in clip_folders(folder)
    ]
    cutouts = {path.name: _cutout(_read(path)) for path in sorted(folder.glob("cutouts/*.webp"))}
    faces = [cutout for name, cutout in cutouts.items() if "faces" in name]
    if not all((photos, things, clips, faces)):
        raise ValueError(f"{folder} needs clips, photographs with boxes, and cut-outs of which some are faces")
    return Dataset(photos, things, clips, list(cutouts.values()), faces)


def _read(path: Path) -> np.ndarray:
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise ValueError(f"{path} is not a picture")
    return image if image.shape[2] == 4 else cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)


def _in_context(image: np.ndarray, box: Box) -> Sprite:
    size = math.sqrt(box.area)
    area = Box.around(*box.centre, *(CONTEXT * max(side, size) for side in box[2:]))
    left, top, width, height = map(int, area.clipped(image.shape[1], image.shape[0]))
    shrink = min(TARGET_SIZE / size, 1)
    part = image[top : top + height, left : left + width]
    pixels = cv2.resize(part, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    anchor = (box.centre[0] - left) * shrink, (box.centre[1] - top) * shrink
    return Sprite(pixels, anchor, box.width * shrink, box.height * shrink, edge=Edge.REPEAT)


def _cutout(image: np.ndarray) -> np.ndarray:
    shrink = CUTOUT_SIDE / max(image.shape[:2])
    return cv2.resize(
        cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA), None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA
    )
