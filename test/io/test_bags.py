import contextlib
import random
import shutil
import sqlite3
import struct
import tracemalloc

import lz4.frame
import mcap.writer
import numpy as np
import pytest
import yaml
import zstandard
from recorded import CAMERA, Make, cut, stamp, write_bag
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ocst_ros import Box
from ocst_ros.io.bags import mcap as our_mcap
from ocst_ros.io.bags.message_types import deserialise, typestore
from ocst_ros.io.bags.storage import decompress
from ocst_ros.io.recordings import DamagedRecording, open_recording
from ocst_ros.io.ros_messages import DETECTIONS_TYPE

KINDS = [
    *[("mcap", compression) for compression in (None, "storage", "file", "message")],
    *[("sqlite3", compression) for compression in (None, "file", "message")],
    *[("ros1", compression) for compression in (None, "lz4", "bz2")],
]
COUNT = 14


def images(count):
    """Noise, so that each takes the same room in a compressed bag."""
    return [np.random.default_rng(index).integers(0, 256, (210, 320, 3), np.uint8) for index in range(count)]


def camera_bag(path, storage="mcap", compression=None, frames=None):
    return write_bag(path, Make(storage == "ros1").camera(frames or images(COUNT)), storage, compression)


def storage_file(bag):
    return next(path for path in bag.iterdir() if path.suffix != ".yaml") if bag.is_dir() else bag


def assert_is_the_clip(records, count=COUNT):
    assert [(record.number, record.stamp) for record in records] == [(index, stamp(index)) for index in range(count)]
    assert all(np.array_equal(record.bgr(), image) for record, image in zip(records, images(count), strict=True))


def until_the_damage(path, cause):
    records = []
    with pytest.raises(DamagedRecording, match=cause):
        for record in open_recording(path):
            records.append(record)
    return records


@pytest.mark.parametrize(("storage", "compression"), KINDS)
def test_every_kind_of_bag_and_its_lone_file_give_the_frames_written(tmp_path, storage, compression):
    bag = camera_bag(tmp_path / "bag", storage, compression)
    for path in {bag, storage_file(bag)}:
        recording = open_recording(path)
        assert (recording.topic, recording.frame_count, recording.frame_rate) == (CAMERA, COUNT, 25)
        assert_is_the_clip(list(recording))


@pytest.mark.parametrize(("storage", "compression"), KINDS)
def test_a_bag_that_is_cut_off_gives_its_first_frames_and_then_says_so(tmp_path, storage, compression):
    bag = camera_bag(tmp_path / "bag", storage, compression)
    cut(storage_file(bag), 0.75)
    if bag.is_dir():
        (bag / "metadata.yaml").unlink()
    records = until_the_damage(bag, "cannot be read to its end")
    # bzip2 gives nothing of a block, 900 kB, that it does not have whole.
    assert (5 if compression == "bz2" else 8) <= len(records) < COUNT
    assert_is_the_clip(records, len(records))


@pytest.mark.parametrize("storage", ["mcap", "ros1"])
def test_a_tail_of_zeros_is_damage(tmp_path, storage):
    file = storage_file(camera_bag(tmp_path / "bag", storage))
    cut(file, 0.5)
    file.write_bytes(file.read_bytes() + bytes(2_000_000))
    records = until_the_damage(file, "zeros")
    assert len(records) >= 6
    assert_is_the_clip(records, len(records))


def test_a_sqlite_bag_whose_recorder_died_is_read_with_its_write_ahead_log(tmp_path):
    live, copy = camera_bag(tmp_path / "live", "sqlite3", frames=images(3)), tmp_path / "copy"
    (live / "metadata.yaml").unlink()
    data = typestore().serialize_cdr(Make().image(3, images(4)[3]), "sensor_msgs/msg/Image")
    with contextlib.closing(sqlite3.connect(live / "live.db3", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, ?, ?)", (stamp(3), data))
        shutil.copytree(live, copy)
    assert_is_the_clip(until_the_damage(copy, "recorder was cut off"), 4)


def test_a_humble_bag_has_no_definitions_and_is_left_as_it_was(tmp_path):
    bag = camera_bag(tmp_path / "bag", "sqlite3").rename(tmp_path / "flight #1? 100%")
    with contextlib.closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    before = {path: path.read_bytes() for path in bag.iterdir()}
    assert_is_the_clip(list(open_recording(bag)))
    assert {path: path.read_bytes() for path in bag.iterdir()} == before


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_split_bag_is_one_recording_and_a_missing_part_is_named(tmp_path, storage):
    bag, parts = tmp_path / "split", []
    bag.mkdir()
    for index, image in enumerate(images(12)):
        part = write_bag(tmp_path / f"split_{index}", Make().camera([image], first=index), storage)
        parts.append(storage_file(part).rename(bag / storage_file(part).name))
    metadata = yaml.safe_load((part / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = [f"split/{part.name}" for part in parts]
    (bag / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert_is_the_clip(list(open_recording(bag)), 12)
    parts[11].unlink()
    assert_is_the_clip(until_the_damage(bag, "split_11"), 11)
    (bag / "metadata.yaml").write_text("")
    parts[11].touch()
    assert_is_the_clip(until_the_damage(bag, "split_11.*empty"), 11)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_a_bag_written_topic_by_topic_is_read_in_time_order(tmp_path, storage):
    make = Make(storage == "ros1")
    records = [*make.camera(images(COUNT)), ("/roi", stamp(2) + 1, make.roi((1, 2, 3, 4)))]
    events = list(open_recording(write_bag(tmp_path / "bag", records, storage)).events(["/roi"]))
    assert [event.recorded for event in events] == sorted(time for _, time, _ in records)
    assert events[3].message.height == 4


def mcap_record(opcode, body):
    return struct.pack("<BQ", opcode, len(body)) + body


def sized(text):
    return struct.pack("<I", len(text)) + text


@pytest.mark.parametrize("layout", ["no chunks", "lz4", "wrong checksum"])
def test_mcap_layouts_that_rosbags_does_not_write(tmp_path, layout):
    records = mcap_record(3, b"\1\0" + sized(b"sensor_msgs/msg/Image") + sized(b"") + sized(b""))
    records += mcap_record(4, b"\7\0\1\0" + sized(b"/image") + sized(b"cdr") + sized(b""))
    for _, time, message in Make().camera(images(3)):
        data = typestore().serialize_cdr(message, message.__msgtype__)
        records += mcap_record(5, struct.pack("<HIQQ", 7, 0, time, time) + data)
    if layout != "no chunks":
        packed = lz4.frame.compress(records)
        head = struct.pack("<QQQI", stamp(0), stamp(2), len(records), layout == "wrong checksum")
        records = mcap_record(6, head + sized(b"lz4") + struct.pack("<Q", len(packed)) + packed)
    magic, path = b"\x89MCAP0\r\n", tmp_path / "lone.mcap"
    ending = mcap_record(15, bytes(4)) + mcap_record(2, bytes(20))
    path.write_bytes(magic + mcap_record(1, sized(b"ros2") + sized(b"")) + records + ending + magic)
    if layout == "wrong checksum":
        assert not until_the_damage(path, "checksum")
    else:
        assert_is_the_clip(list(open_recording(path)), 3)


def test_noetic_detections_get_the_fields_of_ros_2():
    noetic = get_typestore(Stores.ROS1_NOETIC)
    for name, fields in {
        "BoundingBox2D": "geometry_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y",
        "ObjectHypothesisWithPose": "int64 id\nfloat64 score\ngeometry_msgs/PoseWithCovariance pose",
        "Detection2D": "Header header\nObjectHypothesisWithPose[] results\nBoundingBox2D bbox\nsensor_msgs/Image img",
        "Detection2DArray": "Header header\nDetection2D[] detections",
    }.items():
        noetic.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))
    sent = Make(ros1=True).detections(0, (Box(10, 20, 30, 40), 17, 0.75))
    data = typestore(ros1=True).serialize_ros1(sent, DETECTIONS_TYPE)
    (theirs,) = noetic.deserialize_ros1(data, DETECTIONS_TYPE).detections
    (ours,) = deserialise(data, DETECTIONS_TYPE, ros1=True).detections
    assert (theirs.bbox.center.y, theirs.results[0].id) == (40, 17)
    assert (ours.bbox.center.position.y, ours.results[0].hypothesis.class_id) == (40, "17")


@pytest.mark.parametrize(("storage", "compression"), KINDS)
def test_any_corruption_gives_frames_or_a_value_error(tmp_path, storage, compression):
    file = storage_file(camera_bag(tmp_path / "bag", storage, compression, [image[:4, :4] for image in images(5)]))
    whole, chance, refusals = file.read_bytes(), random.Random(1), 0
    for attempt in range(100):
        data = bytearray(whole if attempt % 4 else whole[: chance.randrange(1, len(whole))])
        for _ in range(5):
            data[chance.randrange(len(data))] = chance.randrange(256)
        file.write_bytes(data)
        try:
            for record in open_recording(file):
                record.frame()
        except ValueError:
            refusals += 1
    assert refusals >= 20


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_memory_does_not_grow_with_the_bag(tmp_path, storage):
    peaks = []
    for count in (20, 20, 200):  # The first only fills the caches.
        bag = camera_bag(tmp_path / f"bag{len(peaks)}", storage, frames=images(1) * count)
        tracemalloc.start()
        assert sum(1 for _ in open_recording(bag)) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 100_000


def with_an_earlier_clock(path, storage, count):
    """Each image is followed by an ROI that is logged in 1970."""
    make, (image,) = Make(storage == "ros1"), images(1)
    pairs = [[*make.camera([image], first=index), ("/roi", index, make.roi((1, 2, 3, 4)))] for index in range(count)]
    return write_bag(path, [record for pair in pairs for record in pair], storage)


@pytest.mark.parametrize("storage", ["mcap", "ros1"])
@pytest.mark.parametrize("others", [[], ["/roi"]])
def test_memory_stays_flat_when_another_topic_is_on_an_earlier_clock(tmp_path, storage, others):
    peaks = []
    for count in (40, 40, 200):
        bag = with_an_earlier_clock(tmp_path / f"bag{len(peaks)}", storage, count)
        tracemalloc.start()
        times = [event.recorded for event in open_recording(bag).events(others)]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert times == [*range(count if others else 0), *map(stamp, range(count))]
    assert peaks[2] < peaks[1] + 200_000


def test_a_topic_that_is_not_read_does_not_make_chunks_be_read_twice(tmp_path, monkeypatch):
    bag, unpacked = with_an_earlier_clock(tmp_path / "bag", "mcap", 60), []
    monkeypatch.setattr(our_mcap, "decompress", lambda *chunk: unpacked.append(chunk[2]) or decompress(*chunk))
    assert sum(1 for _ in open_recording(bag)) == 60
    assert sum(unpacked) < storage_file(bag).stat().st_size


@pytest.mark.parametrize("indexes", ["ALL", "CHUNK", "NONE"])
@pytest.mark.parametrize("compression", ["ZSTD", "LZ4"])
def test_files_of_the_mcap_library(tmp_path, indexes, compression):
    with (tmp_path / "lone.mcap").open("wb") as file:
        style = {"compression": mcap.writer.CompressionType[compression], "index_types": mcap.writer.IndexType[indexes]}
        writer = mcap.writer.Writer(file, **style)
        writer.start("ros2")
        channel = writer.register_channel(CAMERA, "cdr", writer.register_schema("sensor_msgs/msg/Image", "", b""))
        for _, time, message in Make().camera(images(COUNT)):
            writer.add_message(channel, time, bytes(typestore().serialize_cdr(message, message.__msgtype__)), time)
        writer.add_attachment(0, 0, "notes", "text/plain", b"windy")
        writer.finish()
    assert_is_the_clip(list(open_recording(tmp_path / "lone.mcap")))


def test_a_chunk_that_declares_2_gib_is_refused_before_it_is_unpacked(tmp_path):
    packed = zstandard.compress(bytes(100))
    chunk = struct.pack("<QQQI", 0, 0, 2**31, 0) + sized(b"zstd") + struct.pack("<Q", len(packed)) + packed
    (tmp_path / "huge.mcap").write_bytes(our_mcap.MAGIC + mcap_record(6, chunk))
    assert not until_the_damage(tmp_path / "huge.mcap", "claims 2147483648 bytes, and the limit is 512 MiB")
