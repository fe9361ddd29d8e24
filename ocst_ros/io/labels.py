"""Label files, as data sets and spreadsheets save them: UTF-8 text with a line for each frame.

    a box       x,y,width,height; or a VOT polygon x1,y1,...,x4,y4, which stands for the upright box around it
    absent      NaN, #N/A, a size of 0, or all -1. Also a 1 in LaSOT's full_occlusion.txt or out_of_view.txt, or in
                GOT-10k's absence.label; beside such a file, a negative size too
    separators  commas, tabs, spaces or semicolons. Between tabs or semicolons, a comma is a decimal comma
    ignored     a byte-order mark, blank lines, comments that begin with #, and titles above the first box
    a header    optional. It may put x, y, width and height in any order among other columns. One that names corners
                or centres is refused

In the CSV of `ocst track` the origin is always 0, lost or missing frames are absent, and the tracker gets the stamps.
"""

import csv
import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

MAX_BYTES = 50_000_000
_ABSENT = [math.nan] * 4
_COLUMN_NAMES = (
    ("x", "left", "xmin", "x0", "x1"),
    ("y", "top", "ymin", "y0", "y1"),
    ("width", "w"),
    ("height", "h"),
)
_OTHER_LAYOUTS = {"x2", "xmax", "right", "cx", "xc", "centerx", "centrex", "xcenter", "xcentre"}
_TRACK_COLUMNS = {"frame", "stamp", "confidence", "lost"}  # by which the CSV of `ocst track` is known
_MOST_FRAMES = 10_000_000
_ABSENCE_FILES = ("full_occlusion.txt", "out_of_view.txt", "absence.label")  # LaSOT's two, and GOT-10k's
# A spreadsheet's "not available" in several languages, and its other errors, such as #DIV/0!. Neither is a comment.
_NOT_AVAILABLE = r"#N/?[ABDV]"
_SPREADSHEET_ERROR = rf"{_NOT_AVAILABLE}|#[A-Z/0]+[!?]"


class Labels(NamedTuple):
    """`boxes` is frames x 4: x, y, width and height from (0, 0), all NaN where the target is absent.

    `stamps` are in seconds, by frame. Only a track's CSV has any.
    """

    boxes: np.ndarray
    stamps: dict[int, float]


def read_label_file(path: Path, origin: int = 1) -> Labels:
    """`origin` is what the file calls the first pixel. Raises ValueError naming the line that is wrong."""
    flag_files = absence_files(path)
    boxes: list[list[float]] = []
    stamps: dict[int, float] = {}
    names: list[str] = []
    for number, line in enumerate(_text(path).splitlines(), 1):
        try:
            fields = _split(line)
            if not any(fields) or (boxes and _is_comment(fields)):
                continue
            if not (boxes or _has_numbers(fields)):
                if len(fields) >= 4:
                    names = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", field).lower() for field in fields]
                continue
            box = _box(fields, names, may_be_negative=bool(flag_files))
            if set(names) >= _TRACK_COLUMNS:
                frame, stamp, is_lost = _track_row(dict(zip(names, fields, strict=False)), len(boxes))
                boxes += [_ABSENT] * (frame - len(boxes))
                box, origin = _ABSENT if is_lost else box, 0
                if stamp:  # As in the node, a stamp of 0 says nothing.
                    stamps[frame] = stamp
            boxes.append(box)
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}, line {number} ({line.strip()[:60]!r}): {error}") from None
    if not boxes:
        raise ValueError(f"{path} has no boxes; it must be UTF-8 text with a line of x,y,width,height for each frame")
    labels = np.array(boxes) - (origin, origin, 0, 0)
    for file in flag_files:
        labels[_flags(file, len(labels))] = math.nan
    return Labels(labels, stamps)


def absence_files(label_file: Path) -> list[Path]:
    return [file for name in _ABSENCE_FILES if (file := label_file.with_name(name)).exists()]


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB")
    return data.decode("utf-8-sig", errors="replace")


def _flags(path: Path, count: int) -> np.ndarray:
    flags = re.findall(r'[^\s,;"]+', _text(path))
    if wrong := next((flag for flag in flags if flag not in ("0", "1")), None):
        raise ValueError(f"{path} has {wrong[:20]!r}, but must have only 0 or 1 for each frame")
    if len(flags) != count:
        raise ValueError(f"{path} has {len(flags)} flags, but there are {count} labels")
    return np.array(flags) == "1"


def _track_row(row: dict[str, str], least_frame: int) -> tuple[int, float, bool]:
    """The frame, the stamp and whether it is lost."""
    frame, stamp, lost = (_number(row.get(name, "")) for name in ("frame", "stamp", "lost"))
    if not (frame.is_integer() and least_frame <= frame < _MOST_FRAMES):
        raise ValueError(f"frame must be a whole number that rises from row to row, and is under {_MOST_FRAMES}")
    if lost not in (0, 1) or math.isnan(stamp):
        raise ValueError("stamp must be a number, and lost 0 or 1")
    return int(frame), stamp, lost == 1


def _is_comment(fields: list[str]) -> bool:
    return fields[0].startswith("#") and not re.fullmatch(_SPREADSHEET_ERROR, fields[0])


def _split(line: str) -> list[str]:
    line = line.strip()
    for separator in ";\t,":
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        while fields and not fields[-1].strip():
            fields.pop()
        if len(fields) >= 4:
            # A comma that is left inside a field is a decimal comma.
            return [field.strip().replace(",", ".") for field in fields]
    return [field for field in re.split(r'[\s,;"]+', line) if field]


def _has_numbers(fields: list[str]) -> bool:
    """Tells the first box, even a mistyped one, from a title or a header."""
    pattern = rf"[-+]?[\d. ]+(e[-+]?\d+)?|nan|{_SPREADSHEET_ERROR}"
    numbers = [field for field in fields if re.fullmatch(pattern, field, re.IGNORECASE)]
    return not _is_comment(fields) and len(numbers) >= 3 and len(numbers) >= len(fields) / 2


def _box(fields: list[str], names: list[str], may_be_negative: bool) -> list[float]:
    columns = [next((names.index(name) for name in aliases if name in names), None) for aliases in _COLUMN_NAMES]
    if None not in columns and len(fields) <= len(names):
        cells = [fields[column] if column < len(fields) else "" for column in columns if column is not None]
        fields = [cell for cell in cells if cell] if any(cells) else ["nan"] * 4
    elif len(fields) == 4 and _OTHER_LAYOUTS.intersection(names):
        raise ValueError("the header names corners or a centre, but a box must be x,y,width,height from its top left")
    if any(re.search(r"\d\s+-?\d", field) for field in fields):
        raise ValueError("these could be decimal commas or pairs of a polygon; use one separator, and decimal points")
    if len(fields) not in (4, 8):
        raise ValueError(f"a box has 4 values and a polygon 8, but this has {len(fields)}")
    values = [_number(field) for field in fields]
    if any(map(math.isnan, values)) or set(values) == {-1}:
        return _ABSENT
    if len(values) == 8:
        xs, ys = values[0::2], values[1::2]
        values = [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
    if min(values[2:]) < 0 and not may_be_negative:
        raise ValueError("the width or the height is negative")
    return values if min(values[2:]) > 0 else _ABSENT


def _number(field: str) -> float:
    if field.startswith("#") and re.fullmatch(_NOT_AVAILABLE, field):
        return math.nan
    try:
        if not math.isinf(value := float(field)):
            return value
    except ValueError:
        pass
    raise ValueError(f"{field[:20]!r} is not a number; write NaN where the target is absent")
