"""Label files: a box or a VOT polygon for each frame, as data sets and spreadsheets save them."""

import csv
import math
import re
from pathlib import Path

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


def read_labels(path: Path, origin: int = 1) -> np.ndarray:
    """Frames x 4: x, y, width and height from (0, 0), all NaN where the target is absent.

    `origin` is what the file calls the first pixel. Raises ValueError naming the line that is wrong.
    """
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB")
    boxes: list[list[float]] = []
    names: list[str] = []
    for number, line in enumerate(data.decode("utf-8-sig", errors="replace").splitlines(), 1):
        try:
            fields = _split(line)
            if not any(fields) or (boxes and fields[0].startswith("#")):
                continue
            if boxes or _has_numbers(fields):
                boxes.append(_box(fields, names))
            elif len(fields) >= 4:
                names = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", field).lower() for field in fields]
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}, line {number} ({line.strip()[:60]!r}): {error}") from None
    if not boxes:
        raise ValueError(f"{path} has no boxes; it must be UTF-8 text with a line of x,y,width,height for each frame")
    return np.array(boxes) - (origin, origin, 0, 0)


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
    numbers = [field for field in fields if re.fullmatch(r"[-+]?[\d. ]+(e[-+]?\d+)?|nan", field, re.IGNORECASE)]
    return not fields[0].startswith("#") and len(numbers) >= 3 and len(numbers) >= len(fields) / 2


def _box(fields: list[str], names: list[str]) -> list[float]:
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
    if min(values[2:]) < 0:
        raise ValueError("the width or the height is negative")
    return values if min(values[2:]) > 0 else _ABSENT


def _number(field: str) -> float:
    try:
        if not math.isinf(value := float(field)):
            return value
    except ValueError:
        pass
    raise ValueError(f"{field[:20]!r} is not a number; write NaN where the target is absent")
