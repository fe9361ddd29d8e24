"""Paste people across other footage, as MOTChallenge clips: python benchmarks/crowd.py SEQUENCES FOLDER

Real crowds with labels are few and easy to overfit. Each clip here has one labelled clip as its scenery, and the
people of others walking across it; the nearer one stands, the lower it is and the more it hides.
"""

import argparse
import itertools
from pathlib import Path

import cv2
import numpy as np

from ocst_ros import Box
from ocst_ros.evaluation.sequences import load_sequences

PEOPLE = "Crossing", "David3", "Jogging-1", "Jogging-2", "Woman", "group1_1", "person12_1", "Basketball", "Caviar1"
SCENERY = "Singer1", "building4", "Lemming", "boat5"
SIZE, FRAMES, WALKERS = (640, 360), 200, 7


def clip(sequences: Path, name: str, frames: int) -> list[tuple[np.ndarray, Box]]:
    (sequence,) = load_sequences(sequences, [name])
    records = itertools.islice(sequence.recording, frames)
    return [(record.bgr(), Box(*label)) for record, label in zip(records, sequence.labels, strict=False)]


def paste(image: np.ndarray, source: np.ndarray, cut: Box, place: Box) -> np.ndarray:
    """With rounded and softened corners, so that little of the person's own scenery comes along."""
    wider, taller = place.width / cut.width, place.height / cut.height
    matrix = np.array([[wider, 0, place.x - wider * cut.x], [0, taller, place.y - taller * cut.y]])
    across, down = (2 * (np.arange(SIZE[axis]) - place.centre[axis]) / place[2 + axis] for axis in (0, 1))
    alpha = np.clip(3 * (1.1 - across**4 - down[:, None] ** 4), 0, 1).astype(np.float32)
    return cv2.blendLinear(cv2.warpAffine(source, matrix, SIZE), image, alpha, 1 - alpha)


def there_and_back(frames: list, index: int) -> tuple[np.ndarray, Box]:
    return frames[len(frames) - 1 - abs(index % (2 * len(frames) - 2) - len(frames) + 1)]


def write(folder: Path, scenery: list, people: list[list], random: np.random.Generator) -> None:
    folder.mkdir(parents=True)
    video, rows = cv2.VideoWriter(str(folder / "video.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 25, SIZE), []
    feet, starts = np.sort(random.uniform(220, 340, WALKERS)), random.uniform(0, SIZE[0], WALKERS)
    speeds = random.uniform(0.5, 3.5, WALKERS) * np.sign(SIZE[0] / 2 - starts)
    chosen = random.permutation(len(people))[:WALKERS]
    for index in range(FRAMES):
        image = cv2.resize(there_and_back(scenery, index)[0], SIZE)
        for walker, (person, foot, start, speed) in enumerate(zip(chosen, feet, starts, speeds, strict=True), 1):
            (source, cut), height = there_and_back(people[person], index), 0.45 * foot
            x = start + speed * (index + 15 * np.sin(index / 25 + walker))
            place = Box.around(x, foot - height / 2, height * cut.width / cut.height, height)
            if place.clipped(*SIZE).area:
                image = paste(image, source, cut, place)
                rows.append([index + 1, walker, *place.moved(1, 1)])
        video.write(image)
    video.release()
    np.savetxt(folder / "gt.txt", rows, fmt="%g", delimiter=",")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    people, random = [clip(options.sequences, name, 45) for name in PEOPLE], np.random.default_rng(0)
    for name in SCENERY:
        write(options.folder / name, clip(options.sequences, name, FRAMES), people, random)


if __name__ == "__main__":
    main()
