"""sensor_msgs images as frames. Messages are duck-typed, so those of rclpy and of rosbags both work.

A raw image becomes views of the message's own buffer, at a cost that does not depend on its size.
"""

import re
import struct
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from ocst_ros.box import MAX_SIDE
from ocst_ros.frame import Frame, Plane

# ITU-R BT.601 with video range, as in OpenCV: (Y, U, V, 1) to blue, green and red.
_YUV_GAINS = np.array([[1.164, 2.018, 0.0], [1.164, -0.391, -0.813], [1.164, 0.0, 1.596]])
_YUV_TO_BGR = np.column_stack([_YUV_GAINS, -_YUV_GAINS @ (16, 128, 128)])
_YUV_TO_BGR.flags.writeable = False

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xff]")
_JPEG_FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_MARKERS_WITHOUT_LENGTH = {0x01, *range(0xD0, 0xDA)}
_JPEG_MOST_SEGMENTS = 1000
_TIFF_BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_TIFF_SIDES = ((256, 322), (257, 323))  # the tags of the image's and a tile's width, and of their height
_TIFF_SHORT = 3


def _interleaved(pixels: np.ndarray, order: tuple[int, ...]) -> Frame:
    return Frame(pixels.shape[1], pixels.shape[0], tuple(Plane(pixels[:, :, channel]) for channel in order))


def _mosaic(pixels: np.ndarray, pattern: str) -> Frame:
    sites = (divmod(pattern.index(colour), 2) for colour in "bgr")
    planes = tuple(Plane(pixels[row::2, column::2, 0], 2, 2, column, row) for row, column in sites)
    return Frame(pixels.shape[1], pixels.shape[0], planes)


def _packed_yuv(pixels: np.ndarray, luma: int) -> Frame:
    chroma = (Plane(pixels[:, column::2, 1 - luma], step_x=2, origin_x=0.5) for column in (0, 1))
    return Frame(pixels.shape[1], pixels.shape[0], (Plane(pixels[:, :, luma]), *chroma), _YUV_TO_BGR)


def _semi_planar_yuv(pixels: np.ndarray, u_column: int) -> Frame:
    height = len(pixels) * 2 // 3
    chroma = (Plane(pixels[height:, column::2, 0], 2, 2, 0.5, 0.5) for column in (u_column, 1 - u_column))
    return Frame(pixels.shape[1], height, (Plane(pixels[:height, :, 0]), *chroma), _YUV_TO_BGR)


def _full_semi_planar_yuv(pixels: np.ndarray) -> Frame:
    """A row of chroma is two steps long."""
    height, width, step = len(pixels) // 3, pixels.shape[1], pixels.strides[0]
    pairs = np.lib.stride_tricks.as_strided(pixels[height:], (2, height, width), (1, 2 * step, 2))
    return Frame(width, height, (Plane(pixels[:height, :, 0]), *map(Plane, pairs)), _YUV_TO_BGR)


class _Encoding(NamedTuple):
    sample: str  # a NumPy type code
    channels: int
    view: Callable[[np.ndarray], Frame]
    conversion: int | None  # OpenCV's, to BGR
    block: tuple[int, int] = (1, 1)  # the width and the height are multiples of these
    stored_rows_per_row: float = 1.0


def _encodings() -> dict[str, _Encoding]:
    grey, bgr, rgb = (partial(_interleaved, order=order) for order in ((0,), (0, 1, 2), (2, 1, 0)))
    # OpenCV names a Bayer pattern by its second row, ROS by its first.
    mosaics = {
        "rggb": cv2.COLOR_BayerBG2BGR,
        "bggr": cv2.COLOR_BayerRG2BGR,
        "gbrg": cv2.COLOR_BayerGR2BGR,
        "grbg": cv2.COLOR_BayerGB2BGR,
    }
    known = {}
    for bits, sample in ((8, "u1"), (16, "u2")):
        known[f"mono{bits}"] = _Encoding(sample, 1, grey, None)
        known[f"bgr{bits}"] = _Encoding(sample, 3, bgr, None)
        known[f"bgra{bits}"] = _Encoding(sample, 4, bgr, None)
        known[f"rgb{bits}"] = _Encoding(sample, 3, rgb, cv2.COLOR_RGB2BGR)
        known[f"rgba{bits}"] = _Encoding(sample, 4, rgb, cv2.COLOR_RGBA2BGR)
        for pattern, conversion in mosaics.items():
            known[f"bayer_{pattern}{bits}"] = _Encoding(sample, 1, partial(_mosaic, pattern=pattern), conversion)
    for depth, sample in (("8u", "u1"), ("16u", "u2"), ("32f", "f4"), ("64f", "f8")):
        for channels, view in ((1, grey), (3, bgr), (4, bgr)):
            known[f"{depth}c{channels}"] = _Encoding(sample, channels, view, None)
    for names, luma, conversion in (
        (("uyvy", "yuv422"), 1, cv2.COLOR_YUV2BGR_UYVY),
        (("yuyv", "yuy2", "yuv422_yuy2"), 0, cv2.COLOR_YUV2BGR_YUY2),
    ):
        known |= dict.fromkeys(names, _Encoding("u1", 2, partial(_packed_yuv, luma=luma), conversion, (2, 1)))
    for name, u_column, conversion in (("nv12", 0, cv2.COLOR_YUV2BGR_NV12), ("nv21", 1, cv2.COLOR_YUV2BGR_NV21)):
        known[name] = _Encoding("u1", 1, partial(_semi_planar_yuv, u_column=u_column), conversion, (2, 2), 1.5)
    known["nv24"] = _Encoding("u1", 1, _full_semi_planar_yuv, None, stored_rows_per_row=3)
    return known


ENCODINGS = _encodings()


def read_image(message: Any) -> Frame:
    """The frame in an Image or a CompressedImage, or a ValueError that says why there is none."""
    pixels, encoding = _read(message)
    return encoding.view(pixels)


def read_bgr(message: Any) -> np.ndarray:
    """The whole image as a new uint8 BGR array, to draw on."""
    pixels, encoding = _read(message)
    if encoding is ENCODINGS["nv24"]:  # OpenCV has no conversion for it.
        return cv2.transform(np.dstack([plane.pixels for plane in encoding.view(pixels).planes]), _YUV_TO_BGR)
    pixels = np.ascontiguousarray(pixels, encoding.sample)  # OpenCV cannot take 16-bit rows of an odd step.
    return displayable(pixels if encoding.conversion is None else cv2.cvtColor(pixels, encoding.conversion))


def displayable(image: np.ndarray) -> np.ndarray:
    """An OpenCV image of any depth as a new uint8 BGR array.

    Floats, and 16-bit values in a band so narrow that the picture would look flat, are stretched to fill the range.
    """
    image = np.atleast_3d(image)[:, :, :3]
    if image.dtype != np.uint8:
        finite = image[np.isfinite(image)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
        if image.dtype.kind == "u" and high - low >= 65535 / 4:
            low, high = 0, 65535
        with np.errstate(all="ignore"):
            shares = np.nan_to_num((image.astype(np.float32) - low) / (high - low))
        image = np.rint(shares.clip(0, 1) * 255).astype(np.uint8)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.shape[2] == 1 else image.copy()


def decode_file(data: bytes) -> np.ndarray:
    """A JPEG, PNG or TIFF file as a grey or BGR array at its own depth, turned upright as `cv2.imread` does."""
    return _decode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)


def _read(message: Any) -> tuple[np.ndarray, _Encoding]:
    """The stored rows, as rows x columns x channels, and what they mean."""
    return _read_raw(message) if hasattr(message, "encoding") else _read_compressed(message)


def _read_raw(message: Any) -> tuple[np.ndarray, _Encoding]:
    encoding = ENCODINGS.get(message.encoding.lower())
    if encoding is None:
        raise ValueError(f"the encoding {message.encoding[:40]!r} is not supported")
    width, height, step = int(message.width), int(message.height), int(message.step)
    name = f"the {width}x{height} {message.encoding} image"
    _check_size(name, width, height)
    if width % encoding.block[0] or height % encoding.block[1]:
        raise ValueError(f"{name} has an odd side, which its encoding does not allow")
    sample = np.dtype((">" if message.is_bigendian else "<") + encoding.sample)
    pixel_bytes = sample.itemsize * encoding.channels
    if step < width * pixel_bytes:
        raise ValueError(f"{name} has a step of {step} bytes, but a row takes {width * pixel_bytes}")
    rows = int(height * encoding.stored_rows_per_row)
    data = np.frombuffer(message.data, np.uint8)
    if data.size < rows * step:
        raise ValueError(f"{name} is truncated: it has {data.size} of {rows * step} bytes")
    strides = (step, pixel_bytes, sample.itemsize)
    return np.ndarray((rows, width, encoding.channels), sample, data, strides=strides), encoding


def _read_compressed(message: Any) -> tuple[np.ndarray, _Encoding]:
    # `format` is "ORIGINAL_ENCODING; CODEC compressed STORED_ENCODING", or just the codec.
    original, _, stored = message.format.lower().partition(";")
    if "compresseddepth" in stored:
        raise ValueError("compressedDepth images are not supported; use the raw topic")
    pixels = np.atleast_3d(_decode(bytes(message.data), cv2.IMREAD_UNCHANGED))
    if pixels.dtype.kind == "f":
        name = f"{8 * pixels.itemsize}fc{pixels.shape[2]}"
    elif pixels.shape[2] == 1:
        is_mosaic = original.startswith("bayer_") and original in ENCODINGS and "compressed mono" not in stored
        name = f"{original.rstrip('168') if is_mosaic else 'mono'}{8 * pixels.itemsize}"
    else:
        # compressed_image_transport writes a TIFF with the channels in their original order.
        is_rgb = "compressed rgb" in stored or (stored.strip() == "tiff compressed" and original.startswith("rgb"))
        name = f"{'rgb' if is_rgb else 'bgr'}{'a' * (pixels.shape[2] == 4)}{8 * pixels.itemsize}"
    if name not in ENCODINGS or (pixels.dtype, pixels.shape[2]) != ENCODINGS[name][:2]:
        raise ValueError(f"a compressed image with {pixels.shape[2]} channels of {pixels.dtype} is not supported")
    return pixels, ENCODINGS[name]


def _check_size(name: str, width: int, height: int) -> None:
    if min(width, height) < 2:
        raise ValueError(f"{name} is empty or a single line")
    if max(width, height) > MAX_SIDE:
        raise ValueError(f"{name} is over the limit of {MAX_SIDE} px a side")


def _decode(data: bytes, flags: int) -> np.ndarray:
    # The header is checked first: a few bytes can claim an image of gigabytes.
    if data.startswith(b"\xff\xd8\xff"):
        codec, read_size = "JPEG", _jpeg_size
    elif data.startswith(_PNG_SIGNATURE):
        codec, read_size = "PNG", _png_size
    elif data[:4] in _TIFF_BYTE_ORDERS:
        codec, read_size = "TIFF", _tiff_size
    else:
        raise ValueError(f"the {len(data)} bytes of the image are neither JPEG nor PNG nor TIFF")
    size = read_size(data)
    if size is None:
        raise ValueError(f"the {codec} is corrupt: its header is missing or it is cut short")
    name = f"the {size[0]}x{size[1]} {codec}"
    _check_size(name, *size)
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if image is None:
        raise ValueError(f"{name} is corrupt")
    return image


def _png_size(data: bytes) -> tuple[int, int] | None:
    if data[12:16] != b"IHDR" or data.rfind(b"IEND") < 24:
        return None
    return struct.unpack_from(">II", data, 16)


def _tiff_size(data: bytes) -> tuple[int, int] | None:
    """Of the first image or of its tiles, which are allocated whole, whichever is larger."""
    order = _TIFF_BYTE_ORDERS[data[:4]]
    try:
        (start,) = struct.unpack_from(order + "I", data, 4)
        (count,) = struct.unpack_from(order + "H", data, start)
        entries = list(struct.iter_unpack(order + "HHI4s", data[start + 2 : start + 2 + 12 * count]))
        width, height = (
            max(
                struct.unpack_from(order + ("H" if kind == _TIFF_SHORT else "I"), value)[0]
                for tag, kind, _, value in entries
                if tag in tags
            )
            for tags in _TIFF_SIDES
        )
    except (struct.error, ValueError):
        return None
    return width, height


def _jpeg_size(data: bytes) -> tuple[int, int] | None:
    position = 2
    for _ in range(_JPEG_MOST_SEGMENTS):
        found = _JPEG_MARKER.search(data, position)
        if found is None or found.end() + 7 > len(data):
            break
        marker, position = found.group()[1], found.end()
        if marker in _JPEG_FRAME_HEADERS:
            height, width = struct.unpack_from(">HH", data, position + 3)
            # Some versions of OpenCV fill in the rest of a JPEG that lacks its end marker.
            is_cut_short = data.rfind(b"\xff\xd9") < position and max(width, height) <= MAX_SIDE
            return None if is_cut_short else (width, height)
        if marker not in _JPEG_MARKERS_WITHOUT_LENGTH:
            position += struct.unpack_from(">H", data, position)[0]
    return None
