"""Track one clip with this Python and with one for aarch64, and fail unless the boxes are nearly the same."""

import argparse
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ocst_ros import Box
from ocst_ros.evaluation.sequences import label_files, load_sequences
from ocst_ros.io.demo_clip import demo_clip, true_box
from ocst_ros.settings import SETTINGS

PREFERRED_CLIP = "TLD_pedestrian2"  # Its target leaves and returns, so the search and the verification run too.
# Sums round differently on each processor, and a tracker feeds on its own results, so boxes cannot be equal.
LEAST_MEAN_OVERLAP = 0.9
MOST_DIFFERING_FLAGS = 0.02


def choose_clip(sequences: Path) -> tuple[str, Iterator[np.ndarray], Box]:
    """A description, the frames, and the first box."""
    if not sequences.is_dir():
        return (
            f"the generated demo clip, as {sequences} is not there",
            (each.image for each in demo_clip()),
            true_box(0),
        )
    names = list(label_files(sequences))
    (clip,) = load_sequences(sequences, [PREFERRED_CLIP if PREFERRED_CLIP in names else names[0]])
    images = (image for _, image in clip.images(as_bgr=True))
    return f"the real clip {clip.name}", images, Box(*clip.labels[clip.span.start].tolist())


def track(python: list[str], frames: str, box: Box, algorithm: str) -> list[Box | None]:
    """The box in each frame, or None where the target is lost."""
    with tempfile.TemporaryDirectory() as folder:
        csv = Path(folder, "track.csv")
        options = [f"--box={','.join(map(str, box))}", f"--algorithm={algorithm}", f"--csv={csv}"]
        command = [*python, "-m", "ocst_ros.cli.main", "track", frames, *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        rows = np.genfromtxt(csv, delimiter=",", names=True)
    return [None if row["lost"] else Box(row["x"], row["y"], row["width"], row["height"]) for row in rows]


def compare(algorithm: str, native: list[Box | None], emulated: list[Box | None]) -> bool:
    pairs = list(zip(native, emulated, strict=True))
    overlaps = [ours.overlap(theirs) for ours, theirs in pairs if ours and theirs]
    differing = sum((ours is None) != (theirs is None) for ours, theirs in pairs)
    agrees = np.mean(overlaps) >= LEAST_MEAN_OVERLAP and differing <= MOST_DIFFERING_FLAGS * len(pairs)
    print(
        f"{algorithm}: IoU {np.mean(overlaps):.3f} on average and {min(overlaps):.3f} at least over {len(overlaps)} "
        f"frames; the lost flag differs in {differing} of {len(pairs)}: {'passed' if agrees else 'FAILED'}",
        flush=True,
    )
    return bool(agrees)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path, help="a folder of labelled clips; without it the demo clip is used")
    parser.add_argument("python", nargs=argparse.REMAINDER, help="the command that starts the other Python")
    options = parser.parse_args()
    machine = subprocess.check_output([*options.python, "-c", "import os; print(os.uname().machine)"], text=True)
    description, images, box = choose_clip(options.sequences)
    print(f"{machine.strip()} against {platform.machine()} on {description}", flush=True)
    with tempfile.TemporaryDirectory() as frames:
        for number, image in enumerate(images):  # Decoded once, since FFmpeg's colours differ between processors.
            cv2.imwrite(f"{frames}/{number}.png", image)
        agreements = [
            compare(name, track([sys.executable], frames, box, name), track(options.python, frames, box, name))
            for name in SETTINGS["algorithm"].choices
        ]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
