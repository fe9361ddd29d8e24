"""A target in a file: a few pictures and no model, so that it opens under any settings and in any later release.

The file is JSON, with `kind` ("ocst_ros target"), `format` (1), `target`, and `crc32`, the checksum of
`json.dumps(target, sort_keys=True)`. `target` holds:

    views        oldest first; each has `png` (base64), the `area` of the frame that this shows, the target's `box`,
                 `frame_size` and `is_grey`
    pixel_type   the camera's: "uint8", "uint16" or "float"
    black, gain  the pictures hold (value - black) * gain
"""

import base64
import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ocst_ros.box import MAX_SIDE, Box, usable_box
from ocst_ros.features.sampling import BGR_TO_BRIGHTNESS_CHROMA, BRIGHTNESS_CHROMA_TO_BGR, Levels
from ocst_ros.features.snapshot import Snapshot
from ocst_ros.files import draft_folder, flush_to_disk

FORMAT = 1
MOST_BYTES, MOST_VIEWS = 20_000_000, 32
_KIND = "ocst_ros target"


class SavedTarget(NamedTuple):
    snapshots: list[Snapshot]  # oldest first
    pixel_type: str
    levels: Levels


def write_target(path: Path, target: SavedTarget) -> None:
    """All or nothing, even if the power fails."""
    views = [_as_view(snapshot) for snapshot in target.snapshots]
    contents = {"pixel_type": target.pixel_type, **target.levels._asdict(), "views": views}
    text = json.dumps({"kind": _KIND, "format": FORMAT, "crc32": _checksum(contents), "target": contents}, indent=1)
    path = path.resolve()
    with draft_folder(path.parent) as folder:
        draft = Path(folder, "target")
        draft.write_text(f"{text}\n", "ascii")
        flush_to_disk(draft)
        draft.replace(path)


def read_target(path: Path) -> SavedTarget:
    with path.open("rb") as file:
        text = file.read(MOST_BYTES + 1)
    try:
        if len(text) > MOST_BYTES:
            raise ValueError(f"it is over the limit of {MOST_BYTES // 10**6} MB")
        return _as_target(json.loads(text))
    except (ValueError, TypeError, LookupError, RecursionError, OverflowError, cv2.error) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged, or is not a saved target: {cause}") from None


def _checksum(contents: object) -> int:
    """Of the values, so that an editor may change the spacing and the ends of lines."""
    return zlib.crc32(json.dumps(contents, sort_keys=True).encode())


def _as_view(snapshot: Snapshot) -> dict[str, object]:
    bgr = cv2.transform(cv2.merge(list(snapshot.pixels)), BRIGHTNESS_CHROMA_TO_BGR)
    png = cv2.imencode(".png", bgr.round().clip(0, 255).astype(np.uint8))[1].tobytes()
    places = {"frame_size": snapshot.frame_size, "area": snapshot.area, "box": snapshot.box}
    return {**places, "is_grey": snapshot.is_grey, "png": base64.b64encode(png).decode()}


def _as_target(saved: Any) -> SavedTarget:
    if saved["kind"] != _KIND or saved["format"] != FORMAT:
        raise ValueError(
            f"it is {saved['kind']!r} in format {saved['format']!r}, and this release reads format {FORMAT}"
        )
    contents = saved["target"]
    if saved["crc32"] != _checksum(contents):
        raise ValueError("its checksum is wrong")
    if not 0 < len(contents["views"]) <= MOST_VIEWS:
        raise ValueError(f"it must have from 1 to {MOST_VIEWS} views")
    levels = Levels(float(contents["black"]), float(contents["gain"]))
    return SavedTarget([_as_snapshot(view) for view in contents["views"]], str(contents["pixel_type"]), levels)


def _as_snapshot(view: Any) -> Snapshot:
    (width, height), area = map(int, view["frame_size"]), Box(*map(float, view["area"]))
    bgr = cv2.imdecode(np.frombuffer(base64.b64decode(view["png"]), np.uint8), cv2.IMREAD_COLOR)
    if bgr is None or not (np.isfinite(area).all() and min(area[2:]) > 0 and max(width, height) <= MAX_SIDE):
        raise ValueError("a view's picture, area or frame size is not usable")
    box = Box(*map(float, view["box"]))
    usable_box(box.scaled(2, 2), width, height)  # a tracked box may be half outside its frame
    pixels = np.array(cv2.split(cv2.transform(bgr.astype(np.float32), BGR_TO_BRIGHTNESS_CHROMA)))
    return Snapshot(pixels, area, box.confined(width, height), (width, height), bool(view["is_grey"]))
