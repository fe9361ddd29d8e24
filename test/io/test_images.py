import contextlib
import json
import struct
import subprocess
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from ocst_ros.io.images import ENCODINGS, decode_file, read_bgr, read_image

WIDTH, HEIGHT = 16, 12
SYSTEM_PYTHON = "/usr/bin/python3"
COLOURS = {"mono": 1, "bgr": 3, "rgb": 3, "bgra": 4, "rgba": 4}
COLOURS |= {f"bayer_{pattern}": 1 for pattern in ("rggb", "bggr", "gbrg", "grbg")}


def noise(channels, dtype=np.uint8, low=0):
    return np.random.default_rng(channels).integers(low, np.iinfo(dtype).max + 1, (HEIGHT, WIDTH, channels), dtype)


def raw(pixels, encoding, padding=0, big_endian=False, **overrides):
    stored = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = [row.tobytes() + b"\xaa" * padding for row in stored]
    fields = {"height": len(rows), "width": pixels.shape[1], "step": len(rows[0]), "data": b"".join(rows)}
    return SimpleNamespace(**fields | overrides, encoding=encoding, is_bigendian=int(big_endian))


def compressed(pixels, codec, description=None):
    return SimpleNamespace(format=description or codec, data=cv2.imencode(f".{codec}", pixels)[1].tobytes())


# OpenCV clips luma below 16 before it converts, which no matrix can; cameras do not send it.
UYVY = noise(2, low=16)
UYVY[1::2, :, 0] = UYVY[::2, :, 0]  # Rows share their chroma in pairs, so NV12 can hold the same picture.


def same_picture_as_uyvy(encoding):
    if not encoding.startswith("nv"):
        return raw(UYVY if encoding in ("uyvy", "yuv422") else UYVY[:, :, ::-1], encoding)
    if encoding == "nv24":
        luma, chroma = UYVY[:, :, 1], UYVY[:, :, 0].reshape(HEIGHT, -1, 2).repeat(2, axis=1).reshape(HEIGHT, -1)
        data = np.pad(luma, ((0, 0), (0, 3))).tobytes() + np.pad(chroma, ((0, 0), (0, 6))).tobytes()
        return raw(luma, encoding, padding=3, data=data)
    chroma = UYVY[::2, :, 0].reshape(HEIGHT // 2, -1, 2)[:, :, :: 1 if encoding == "nv12" else -1]
    return raw(np.vstack([UYVY[:, :, 1], chroma.reshape(-1, WIDTH)]), encoding, padding=3, height=HEIGHT)


# Each case is a message for us, and the name of the same picture as cv_bridge is given it. Debian's cv_bridge
# ignores `step` and knows YUV only as yuv422.
PLAIN = {
    f"{name}{bits}": raw(noise(channels, dtype), f"{name}{bits}")
    for name, channels in COLOURS.items()
    for bits, dtype in ((8, np.uint8), (16, np.uint16))
}
PLAIN |= {
    "yuv422": raw(UYVY, "yuv422"),
    "big-endian": raw(noise(3, np.uint16), "rgb16", big_endian=True),
    "jpeg": compressed(noise(3), "jpeg"),
    "png": compressed(noise(3), "png", "rgb8; png compressed bgr8"),
}
CASES = {name: (message, name) for name, message in PLAIN.items()}
CASES |= {
    name: (same_picture_as_uyvy(name), "yuv422") for name in ("uyvy", "yuyv", "yuv422_yuy2", "nv12", "nv21", "nv24")
}
CASES |= {
    "8UC1": (raw(noise(1), "8UC1"), "mono8"),
    "8UC3": (raw(noise(3), "8UC3"), "bgr8"),
    "8UC4": (raw(noise(4), "8UC4"), "bgra8"),
    "16UC1": (raw(noise(1, np.uint16), "16UC1"), "mono16"),
    "padded rgb8": (raw(noise(3), "rgb8", padding=5), "rgb8"),
    "padded yuv422": (raw(UYVY, "yuv422", padding=6), "yuv422"),
    "padded big-endian bayer": (raw(noise(1, np.uint16), "bayer_grbg16", 3, True), "bayer_grbg16"),
    "grey png": (compressed(noise(1, np.uint16), "png", "mono16; png compressed "), "mono16"),
    "png with alpha": (compressed(noise(4), "png"), "bgra8"),
    "png stored as rgb": (compressed(noise(3), "png", "bgr8; png compressed rgb8"), "rgb8"),
    "png of a mosaic": (compressed(noise(1), "png", "bayer_gbrg8; png compressed "), "bayer_gbrg8"),
    "a mosaic made grey": (compressed(noise(1), "png", "bayer_rggb8; jpeg compressed mono8"), "mono8"),
    "a mosaic kept": (compressed(noise(1), "png", "bayer_rggb8; jpeg compressed bayer_rggb8"), "bayer_rggb8"),
}
CASES |= {
    f"tiff of {name}": (compressed(noise(channels, dtype), "tiff", f"{name}; tiff compressed "), name)
    for name, channels, dtype in (
        ("rgb8", 3, np.uint8),
        ("bgr8", 3, np.uint8),
        ("rgba16", 4, np.uint16),
        ("mono16", 1, np.uint16),
        ("bayer_grbg8", 1, np.uint8),
    )
}


@pytest.fixture(scope="module")
def cv_bridge():
    # An empty environment, since this one's library path belongs to another Python.
    if not Path(SYSTEM_PYTHON).exists() or subprocess.call([SYSTEM_PYTHON, "-c", "import cv_bridge"], env={}):
        pytest.skip("needs the python3-cv-bridge package")
    messages = json.dumps({name: vars(message) | {"data": list(message.data)} for name, message in PLAIN.items()})
    command = [SYSTEM_PYTHON, Path(__file__).with_name("cv_bridge_oracle.py")]
    pictures = json.loads(subprocess.check_output(command, input=messages, text=True, env={}))
    return {name: np.array(picture) for name, picture in pictures.items()}


@pytest.mark.parametrize("case", CASES)
def test_read_bgr_equals_cv_bridge(case, cv_bridge):
    message, name = CASES[case]
    picture = read_bgr(message)
    assert picture.dtype == np.uint8 and picture.flags.writeable and picture.flags.c_contiguous
    np.testing.assert_allclose(picture, cv_bridge[name], atol=int(case == "nv24"))


@pytest.mark.parametrize("case", CASES)
def test_the_planes_mean_what_cv_bridge_gives(case, cv_bridge):
    message, name = CASES[case]
    frame, expected = read_image(message), cv_bridge[name]
    assert (frame.width, frame.height) == (WIDTH, HEIGHT)
    if frame.to_bgr is not None:
        rows, columns = np.mgrid[:HEIGHT, :WIDTH]
        nearest = [
            plane.pixels[
                np.rint((rows - plane.origin_y) / plane.step_y).astype(int),
                np.rint((columns - plane.origin_x) / plane.step_x).astype(int),
            ]
            for plane in frame.planes
        ]
        colours = np.dstack([*nearest, np.ones((HEIGHT, WIDTH))]) @ frame.to_bgr.T
        np.testing.assert_allclose(colours.clip(0, 255), expected, atol=0.51)
        return
    for channel, plane in enumerate(frame.planes):
        top, left, down, across = map(int, (plane.origin_y, plane.origin_x, plane.step_y, plane.step_x))
        at_its_sites = expected[top::down, left::across, channel]
        values = plane.pixels * (255 / np.iinfo(plane.pixels.dtype).max)
        # Demosaicing keeps each measured sample, except on the border.
        np.testing.assert_allclose(values[1:-1, 1:-1], at_its_sites[1:-1, 1:-1], atol=0.51)


@pytest.mark.parametrize("name", ENCODINGS)
def test_a_raw_image_is_never_copied(name):
    data = np.zeros(3 * HEIGHT * 40 * WIDTH, np.uint8)
    message = SimpleNamespace(encoding=name, width=WIDTH, height=HEIGHT, step=40 * WIDTH, is_bigendian=1, data=data)
    assert all(np.shares_memory(plane.pixels, data) for plane in read_image(message).planes)


@pytest.mark.parametrize(("encoding", "dtype"), [("mono16", np.uint16), ("16UC1", np.uint16), ("32FC1", np.float32)])
def test_a_thermal_band_keeps_its_values_and_is_stretched_for_drawing(encoding, dtype):
    pixels = np.array([[29000, 29010], [29204, 29510]], dtype)
    message = raw(pixels, encoding, big_endian=True)
    np.testing.assert_array_equal(read_image(message).planes[0].pixels, pixels)
    assert read_bgr(message)[:, :, 1].tolist() == [[0, 5], [102, 255]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("values", "drawn"),
    [([np.nan, 1, 3, np.inf], [0, 0, 255, 255]), ([np.nan] * 4, [0] * 4), ([7] * 4, [0] * 4)],
)
def test_floats_without_a_value_can_be_drawn(values, drawn):
    assert read_bgr(raw(np.array(values, np.float32).reshape(2, 2), "32FC1"))[:, :, 0].ravel().tolist() == drawn


def with_data(message, change):
    return SimpleNamespace(**vars(message) | {"data": change(message.data)})


def claiming(codec, width, height):
    message = compressed(noise(3), codec)
    if codec == "tiff":
        old, new = (struct.pack("<HHIH", 256, 3, 1, side) for side in (WIDTH, width))
        return with_data(message, lambda data: data.replace(old, new, 1))
    layout = ">II" if codec == "png" else ">HH"
    order = slice(None, None, 1 if codec == "png" else -1)
    old, new = struct.pack(layout, *(WIDTH, HEIGHT)[order]), struct.pack(layout, *(width, height)[order])
    return with_data(message, lambda data: data.replace(old, new, 1))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (with_data(PLAIN["bgr8"], lambda data: data[:-1]), "16x12 bgr8 image is truncated: it has 575 of 576 bytes"),
        (with_data(PLAIN["bgr8"], lambda data: b""), "truncated"),
        (raw(noise(1), "nv21"), "truncated: it has 192 of 288"),
        (raw(noise(3), "bgr8", step=16), "step of 16 bytes, but a row takes 48"),
        (raw(noise(3), "h264"), "encoding 'h264' is not supported"),
        (raw(noise(3), "bgr8", width=0), "empty"),
        (raw(noise(2)[:, :15], "yuyv"), "odd side"),
        (raw(noise(1), "mono8", width=8193, step=8193), "8193x12 mono8 image is over the limit of 8192"),
        (claiming("jpeg", 30000, 20000), "30000x20000 JPEG is over the limit"),
        (with_data(claiming("jpeg", 30000, 20000), lambda data: data[:200]), "30000x20000 JPEG is over the limit"),
        (claiming("png", 30000, 20000), "30000x20000 PNG is over the limit"),
        (with_data(PLAIN["jpeg"], lambda data: data[:-40]), "JPEG is corrupt"),
        (with_data(PLAIN["jpeg"], lambda data: data[:3] + b"\xff" * 9999), "JPEG is corrupt"),
        (with_data(PLAIN["png"], lambda data: data[:-40]), "PNG is corrupt"),
        (with_data(PLAIN["png"], lambda data: data[:60] + bytes(50) + data[110:]), "16x12 PNG is corrupt"),
        (claiming("tiff", 30000, HEIGHT), "30000x12 TIFF is over the limit"),
        (with_data(compressed(noise(3), "tiff"), lambda data: data[:200]), "TIFF is corrupt"),
        (compressed(noise(1, np.int16), "tiff"), "1 channels of int16 is not supported"),
        (with_data(PLAIN["png"], lambda data: b""), "neither JPEG nor PNG"),
        (compressed(noise(1), "png", "16UC1; compressedDepth png"), "compressedDepth"),
    ],
)
def test_a_malformed_image_is_refused_with_its_cause(message, cause):
    for read in (read_image, read_bgr):
        with pytest.raises(ValueError, match=cause):
            read(message)


def test_a_jpeg_is_measured_by_its_own_header_not_its_thumbnail():
    thumbnail, huge = PLAIN["jpeg"].data, claiming("jpeg", 9000, 9000).data
    with pytest.raises(ValueError, match="9000x9000"):
        decode_file(huge[:2] + b"\xff\xe1" + struct.pack(">H", len(thumbnail) + 2) + thumbnail + huge[2:])


def test_files_that_cameras_really_write_are_decoded():
    progressive = cv2.imencode(".jpg", noise(3), [cv2.IMWRITE_JPEG_PROGRESSIVE, 1])[1].tobytes()
    for data in (progressive, PLAIN["jpeg"].data + bytes(100), CASES["png with alpha"][0].data):
        assert decode_file(data).shape == (HEIGHT, WIDTH, 3)
    np.testing.assert_array_equal(decode_file(CASES["grey png"][0].data), noise(1, np.uint16)[:, :, 0])


def test_damage_yields_a_frame_or_a_value_error():
    random = np.random.default_rng(0)
    for message in [PLAIN["jpeg"], PLAIN["png"], compressed(noise(1)[:4, :4], "tiff")] * 300:
        data = np.frombuffer(message.data, np.uint8).copy()
        data[random.integers(0, len(data), 2)] = random.integers(0, 256, 2)
        with contextlib.suppress(ValueError):
            frame = read_image(SimpleNamespace(format=message.format, data=data))
            assert frame.planes[0].pixels.shape == (frame.height, frame.width)


def test_a_tiff_keeps_a_thermal_cameras_floats():
    pixels = noise(1).astype(np.float32) / 7
    frame = read_image(compressed(pixels, "tiff", "32FC1; tiff compressed "))
    np.testing.assert_array_equal(frame.planes[0].pixels, pixels[:, :, 0])


@pytest.mark.parametrize("encoding", sorted(ENCODINGS.keys() - {"nv24"}))  # whose chroma has a step of its own
@pytest.mark.parametrize("padding", [1, 2, 3])
def test_padding_never_changes_the_picture(encoding, padding):
    layout = ENCODINGS[encoding]
    pixels = noise(layout.channels, np.uint16).astype(layout.sample)
    height = round(HEIGHT / layout.stored_rows_per_row)
    padded, plain = (read_bgr(raw(pixels, encoding, extra, height=height)) for extra in (padding, 0))
    assert np.array_equal(padded, plain)
