"""Small recordings with known contents. The bags are written by `rosbags`, which shares no code with our readers."""

import csv
import functools

import av
import cv2
import numpy as np
from rosbags import rosbag1, rosbag2

import ocst_ros
from ocst_ros import Box
from ocst_ros.io.bags.message_types import typestore
from ocst_ros.io.demo_clip import demo_frame

FIRST_STAMP, PERIOD = 1_700_000_000_123_456_789, 40_000_000
CAMERA = "/camera/image_raw"


@functools.cache
def scene(index):
    """The demo clip at half size: an image and the true box."""
    image, box, _ = demo_frame(index)
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), Box(*(value / 2 for value in box))


def images(count):
    return [scene(index)[0] for index in range(count)]


def box_option(index=0):
    return ",".join(map(repr, scene(index)[1]))


def stamp(index):
    return FIRST_STAMP + index * PERIOD


def by_the_api(frames, box, period=PERIOD, **settings):
    tracker = ocst_ros.Tracker(**settings)
    stamps = [index * period / 1e9 for index in range(len(frames))]
    return [tracker.init(frames[0], box, 0), *map(tracker.update, frames[1:], stamps[1:])]


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def csv_numbers(path):
    """Rows of x, y, width, height, confidence, lost and presence."""
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(2, 9), ndmin=2)


def numbers(observations):
    return np.array([[*seen.box, seen.confidence, seen.lost, seen.presence] for seen in observations])


class Make:
    """Messages of ROS 2 or of ROS 1."""

    def __init__(self, ros1=False):
        self.ros1 = ros1

    def __call__(self, name, *values, **fields):
        return typestore(self.ros1).types[name.replace("/", "/msg/")](*values, **fields)

    def header(self, index):
        time = self("builtin_interfaces/Time", *divmod(stamp(index), 10**9))
        return self("std_msgs/Header", *[index] * self.ros1, time, "optical")

    def image(self, index, pixels, encoding="bgr8"):
        height, width = pixels.shape[:2]
        data = np.frombuffer(pixels.tobytes(), np.uint8)
        return self("sensor_msgs/Image", self.header(index), height, width, encoding, 0, len(data) // height, data)

    def png(self, index, pixels):
        return self("sensor_msgs/CompressedImage", self.header(index), "png", cv2.imencode(".png", pixels)[1].ravel())

    def roi(self, box):
        x, y, width, height = map(round, box)
        return self("sensor_msgs/RegionOfInterest", x, y, height, width, False)

    def detections(self, index, *found):
        """`found` are (box, class_id, score)."""
        made = []
        for box, class_id, score in found:
            place = self("geometry_msgs/Point", 0, 0, 0), self("geometry_msgs/Quaternion", 0, 0, 0, 1)
            pose = self("geometry_msgs/PoseWithCovariance", self("geometry_msgs/Pose", *place), np.zeros(36))
            hypothesis = self("vision_msgs/ObjectHypothesis", class_id if self.ros1 else str(class_id), score)
            result = self("vision_msgs/ObjectHypothesisWithPose", hypothesis, pose)
            centre = self("vision_msgs/Pose2D", self("vision_msgs/Point2D", *box.centre), 0.0)
            bbox = self("vision_msgs/BoundingBox2D", centre, box.width, box.height)
            last = self.image(index, np.zeros((1, 1, 3), np.uint8)) if self.ros1 else ""
            made.append(self("vision_msgs/Detection2D", self.header(index), [result], bbox, last))
        return self("vision_msgs/Detection2DArray", self.header(index), made)

    def camera(self, frames, topic=CAMERA, first=0):
        return [(topic, stamp(index), self.image(index, frame)) for index, frame in enumerate(frames, first)]


def write_bag(path, records, storage="mcap", compression=None):
    """`records` are (topic, time, message). `storage` is mcap, sqlite3 or ros1."""
    store = typestore(storage == "ros1")
    if storage == "ros1":
        writer, serialise = rosbag1.Writer(path), store.serialize_ros1
        if compression:
            writer.set_compression(writer.CompressionFormat[compression.upper()])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
        serialise = store.serialize_cdr
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, time, message in records:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(connections[topic], time, serialise(message, message.__msgtype__))
    return path


def write_folder(path, frames, suffix=".png"):
    """Unpadded numbers, so that only natural order is right."""
    path.mkdir(parents=True)
    for index, frame in enumerate(frames):
        cv2.imwrite(str(path / f"{index}{suffix}"), frame)
    return path


def write_video(path, frames, rate=25):
    writer = cv2.VideoWriter(str(path), int.from_bytes(b"MJPG", "little"), rate, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def encode(
    path, frames, codec="libx264", layout="yuv420p", sound_seconds=0, first=0, title="", mp4="faststart", **options
):
    """At 25 frames a second. Frames that are None are left out, and those before 0 are kept but not shown."""
    with av.open(str(path), "w", container_options={"movflags": mp4} if path.suffix == ".mp4" else {}) as file:
        file.metadata["title"] = title
        video = file.add_stream(codec, 25, {"g": "10", **options})
        encoder = video.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *frames[0].shape[:2], layout
        sound = file.add_stream("mp2", 32000, layout="mono") if sound_seconds else None
        for index, pixels in enumerate(frames, first):
            if pixels is not None:
                frame = av.VideoFrame.from_ndarray(pixels, "bgr24" if pixels.ndim == 3 else "gray16le")
                frame.pts = index
                file.mux(video.encode(frame))
        file.mux(video.encode(None))
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 32000 * sound_seconds), np.int16), "s16", "mono")
            silence.sample_rate, silence.pts = 32000, 0
            file.mux(sound.encode(silence) + sound.encode(None))
    return path


def erase_frames(path, first, last):
    """Zeros from the start of one packet to the end of another, in the order of the file."""
    with av.open(str(path)) as file:
        places = [(packet.pos, packet.size) for packet in file.demux(video=0) if packet.size]
    data, start, end = bytearray(path.read_bytes()), places[first][0], sum(places[last])
    data[start:end] = bytes(end - start)
    path.write_bytes(data)
    return path


def read_video(path):
    capture = cv2.VideoCapture(str(path))
    frames = []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
    return frames


def cut(path, share):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
