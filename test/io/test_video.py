import contextlib
import os
import socket
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from recorded import Make, cut, encode, erase_frames, images, read_video, stamp, write_bag

from ocst_ros.io.recordings import DamagedRecording, open_recording
from ocst_ros.io.serialising import header_of
from ocst_ros.io.video_writer import VideoWriter

COUNT, PERIOD = 50, 40_000_000
MJPEG = {"codec": "mjpeg", "layout": "yuvj420p"}
NOISE = np.random.default_rng(0).integers(0, 30, (48, 64, 3), np.uint8)
FRAMES = [NOISE + 4 * index for index in range(COUNT)]  # Each shows its number by its brightness.


def shown(record):
    return round((record.bgr().mean() - NOISE.mean() + 1) / 4)


def assert_whole(path, count=COUNT, first=0):
    found = [(record.number, record.stamp, shown(record)) for record in open_recording(path)]
    assert found == [(index, index * PERIOD, first + index) for index in range(count)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264", "100%d #?.mov"])
def test_frames_come_in_order_with_their_stamps_despite_b_frames(tmp_path, name):
    assert_whole(encode(tmp_path / name, FRAMES))


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.mp4"])
def test_sound_that_outlasts_the_picture_is_not_a_cut(tmp_path, name):
    assert_whole(encode(tmp_path / name, FRAMES, sound_seconds=5))


def test_a_trimmed_mp4_begins_where_it_was_trimmed(tmp_path):
    assert_whole(encode(tmp_path / "a.mp4", FRAMES, first=-25, g="100"), COUNT - 25, first=25)


def test_stamps_are_rounded_to_the_nearest_nanosecond(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 30) as video:
        for frame in FRAMES[:3]:
            video.write(frame)
    assert [record.stamp for record in open_recording(tmp_path / "a.mp4")] == [0, 33_333_333, 66_666_667]


def test_a_title_that_is_not_utf_8(tmp_path):
    video = encode(tmp_path / "a.avi", FRAMES, title="cafe!")
    video.write_bytes(video.read_bytes().replace(b"cafe!", b"caf\xe9!"))
    assert_whole(video)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.avi"])
def test_a_varying_frame_rate_is_not_a_gap(tmp_path, name):
    video = encode(tmp_path / name, FRAMES[:20] + [None] * 10 + FRAMES[30:], **MJPEG)
    found = [(record.number, record.stamp // PERIOD, shown(record)) for record in open_recording(video)]
    assert found == [(number, index, index) for number, index in enumerate([*range(20), *range(30, COUNT)])]


@pytest.mark.parametrize("last", [15, 24])
@pytest.mark.parametrize(
    ("name", "style"),
    [("a.avi", MJPEG), ("a.avi", {}), ("a.mp4", {}), ("a.mov", MJPEG), ("a.mkv", {"codec": "ffv1", "g": "1"})],
)
def test_after_damage_frames_have_their_true_numbers_and_stamps(tmp_path, name, style, last):
    frames = [cv2.resize(frame, (640, 480)) for frame in FRAMES]  # Matroska goes on at a cluster, which these fill.
    records = list(open_recording(erase_frames(encode(tmp_path / name, frames, **style), 15, last)))
    assert [number for record in records for number in range(record.number, record.number + record.length)] == [
        *range(COUNT)
    ]
    assert all(record.stamp == record.number * PERIOD for record in records)
    gaps = [record for record in records if record.source is None]
    assert last - 15 < sum(gap.length for gap in gaps) <= last - 5
    assert [shown(record) for record in records if record.number >= 30] == [*range(30, COUNT)]
    with pytest.raises(ValueError, match="damaged"):
        gaps[0].frame()


@pytest.mark.parametrize("last", [44, 47])
def test_pictures_held_back_across_a_long_gap_do_not_shift_the_later_ones(tmp_path, last):
    video = encode(tmp_path / "a.mp4", FRAMES * 2, g="20", sc_threshold="0", b_strategy="0", qp="5")
    *_, final = open_recording(erase_frames(video, 10, last))
    assert (final.number, final.stamp) == (2 * COUNT - 1, (2 * COUNT - 1) * PERIOD)


def test_damage_in_what_is_read_on_opening_is_a_gap_too(tmp_path):
    video = encode(tmp_path / "a.mkv", [cv2.resize(frame, (640, 480)) for frame in FRAMES], qp="5", sc_threshold="0")
    records = list(open_recording(erase_frames(video, 1, 3)))
    assert [record.name for record in records if record.source is None] == ["frames 1 to 9"]
    assert (records[-1].number, shown(records[-1])) == (COUNT - 1, COUNT - 1)


def test_whole_packets_lost_from_a_transport_stream_are_a_gap(tmp_path):
    video = encode(tmp_path / "a.ts", FRAMES, bf="0", qp="5")
    with av.open(str(video)) as file:
        places = [packet.pos for packet in file.demux(video=0)]
    data = video.read_bytes()
    video.write_bytes(data[: places[17]] + data[places[20] :])
    records = list(open_recording(video))
    assert [record.name for record in records if record.source is None] == ["frames 17 to 19"]
    assert (records[-1].number, shown(records[-1])) == (COUNT - 1, COUNT - 1)


@pytest.mark.parametrize("bad", [0, COUNT - 1])
def test_a_bad_frame_at_either_end_is_a_gap_too(tmp_path, bad):
    records = list(open_recording(erase_frames(encode(tmp_path / "a.mov", FRAMES, **MJPEG), bad, bad)))
    assert [None if record.source is None else shown(record) for record in records] == [
        None if index == bad else index for index in range(COUNT)
    ]


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.mp4"])
def test_a_video_that_is_cut_off_says_so(tmp_path, name):
    video, numbers = encode(tmp_path / name, FRAMES, **MJPEG), []
    cut(video, 0.5)
    with pytest.raises(DamagedRecording, match=r"promises 2\.0 s"):
        numbers.extend(record.number for record in open_recording(video))
    assert numbers == [*range(len(numbers))] and 18 <= len(numbers) <= 26


def test_a_fragmented_mp4_does_not_end_at_its_damage_in_silence(tmp_path):
    video = erase_frames(encode(tmp_path / "a.mp4", images(COUNT), mp4="frag_keyframe+empty_moov", qp="5"), 18, 21)
    with pytest.raises(DamagedRecording, match="nothing can be found after the damage"):
        list(open_recording(video))


def test_an_avi_that_was_written_to_a_pipe_promises_nothing(tmp_path):
    data = bytearray(encode(tmp_path / "a.avi", FRAMES).read_bytes())
    length = data.index(b"strh") + 40
    data[length : length + 4] = (2**30).to_bytes(4, "little")
    (tmp_path / "a.avi").write_bytes(data)
    assert_whole(tmp_path / "a.avi")


def test_a_colour_matrix_that_ffmpeg_cannot_convert(tmp_path):
    assert_whole(encode(tmp_path / "a.mp4", FRAMES, colorspace="smpte2085"))


def test_a_thermal_video_keeps_its_depth(tmp_path):
    frames = [frame[:, :, 0].astype(np.uint16) + 7_900 for frame in FRAMES[:3]]
    records = open_recording(encode(tmp_path / "a.mkv", frames, "ffv1", "gray16le"))
    np.testing.assert_array_equal([record.frame().planes[0].pixels for record in records], frames)


def test_a_phones_video_is_turned_upright(tmp_path):
    video = encode(tmp_path / "a.mp4", images(2))
    upright, turned = ([1 << 16, 0, 0, 0, 1 << 16, 0], [0, 1 << 16, 0, -1 << 16, 0, 0])
    before, _, after = video.read_bytes().rpartition(np.array(upright, ">i4").tobytes())  # in the track's header
    video.write_bytes(before + np.array(turned, ">i4").tobytes() + after)
    first, _ = open_recording(video)
    assert cv2.absdiff(first.bgr(), cv2.rotate(images(1)[0], cv2.ROTATE_90_CLOCKWISE)).mean() < 8


@pytest.mark.parametrize("name", ["a.ts", "a.h264"])
def test_after_a_change_of_size_boxes_still_refer_to_the_first(tmp_path, name):
    larger = [cv2.resize(frame, (128, 96)) for frame in FRAMES[20:]]
    parts = [encode(tmp_path / name, frames).read_bytes() for frames in (FRAMES[:20], larger)]
    (tmp_path / name).write_bytes(b"".join(parts))
    assert {record.array().shape for record in open_recording(tmp_path / name)} == {FRAMES[0].shape}
    assert_whole(tmp_path / name)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
@pytest.mark.parametrize(("pictures", "expected"), [(1, COUNT), (3, 3)])
def test_the_first_stream_is_taken_unless_it_is_a_cover(tmp_path, name, pictures, expected):
    with av.open(str(encode(tmp_path / f"plain_{name}", FRAMES))) as plain, av.open(str(tmp_path / name), "w") as file:
        cover = file.add_stream("mjpeg", 25, width=64, height=48, pix_fmt="yuvj420p")
        video = file.add_stream_from_template(plain.streams.video[0])
        for pixels in FRAMES[:pictures]:
            file.mux(cover.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        for packet in plain.demux():
            if packet.size:
                packet.stream = video
                file.mux(packet)
    assert_whole(tmp_path / name, expected)


@pytest.mark.parametrize("first_part", [7, 20, 33])
def test_no_frame_is_lost_where_transport_streams_were_joined(tmp_path, first_part):
    parts = [encode(tmp_path / "a.ts", frames).read_bytes() for frames in (FRAMES[:first_part], FRAMES[first_part:])]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert_whole(tmp_path / "a.ts")


def test_a_pipe_is_refused_before_anything_waits_on_it(tmp_path):
    os.mkfifo(tmp_path / "a.ts")
    with pytest.raises(ValueError, match="is a pipe"):
        open_recording(tmp_path / "a.ts")


def test_a_phones_varying_rate_is_its_average_so_that_the_annotated_video_is_as_long(tmp_path):
    video = encode(tmp_path / "a.mp4", FRAMES[:20] + [None] * 10 + FRAMES[30:], **MJPEG)
    assert open_recording(video).frame_rate == pytest.approx(40 / 2)


@pytest.mark.parametrize("name", ["a.mp4", "a.h264"])
def test_an_empty_file_is_called_empty(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(ValueError, match="is empty"):
        open_recording(tmp_path / name)


def test_a_picture_over_the_limit_is_refused(tmp_path):
    with pytest.raises(ValueError, match="8200x16, over the limit"):
        open_recording(encode(tmp_path / "a.avi", [np.zeros((16, 8200, 3), np.uint8)], **MJPEG))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{}/a.ts\n#EXT-X-ENDLIST\n"),
        ("a.mp4", "ffconcat version 1.0\nfile tcp://{}\n"),
        ("http://{}/a.mp4", "not a video"),
    ],
)
def test_no_connection_is_opened(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = "{}:{}".format(*server.getsockname())
        path = Path(name.format(address))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.format(address))
        with pytest.raises(ValueError, match="not a video"):
            open_recording(path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(("name", "codec"), [("out.webm", "vp8"), ("out.MP4", "h264")])
def test_a_written_video_keeps_one_even_size_its_rate_and_its_colours(tmp_path, capfd, name, codec):
    odd = images(1)[0][:209, :319]
    with VideoWriter(tmp_path / name, 30000 / 1001) as video:
        for image in (odd, odd, cv2.resize(odd, (100, 70))):
            video.write(image)
    with av.open(str(tmp_path / name)) as file:
        assert file.streams.video[0].codec_context.name == codec
    assert open_recording(tmp_path / name).frame_rate == pytest.approx(29.97, abs=0.01)
    frames = read_video(tmp_path / name)
    assert [frame.shape for frame in frames] == [(210, 320, 3)] * 3
    assert cv2.absdiff(frames[0][:209, :319], odd).mean() < 6
    assert capfd.readouterr().err == ""


def packets(encoder, bf="0"):
    """Each frame's number and bytes, in the order of decoding. Every tenth is a key frame."""
    context = av.CodecContext.create(encoder, "w")
    context.width, context.height, context.pix_fmt, context.time_base = 64, 48, "yuv420p", Fraction(1, 25)
    style = f"keyint=10:scenecut=0:open-gop=0:qp=5:bframes={bf}" + ":log-level=none" * (encoder == "libx265")
    context.options = {f"{encoder[3:]}-params": style}
    made = []
    for index, pixels in enumerate(FRAMES):
        frame = av.VideoFrame.from_ndarray(pixels, "bgr24")
        frame.pts = index
        made += context.encode(frame)
    return [(packet.pts, np.frombuffer(bytes(packet), np.uint8)) for packet in made + context.encode(None)]


def video_bag(path, stream, codec, storage="mcap", others=()):
    """Foxglove's messages for its own names of codecs, and otherwise those of ffmpeg_image_transport."""
    make, records = Make(storage == "ros1"), []
    for place, (index, data) in enumerate(stream):
        header = make.header(index)
        if codec in ("h264", "h265"):
            message = make("foxglove_msgs/CompressedVideo", header.stamp, header.frame_id, data, codec)
        else:
            fields = {"header": header, "width": 64, "height": 48, "encoding": codec, "pts": index, "flags": 0}
            fields |= {} if make.ros1 else {"is_bigendian": False}
            message = make("ffmpeg_image_transport_msgs/FFMPEGPacket", data=data, **fields)
        records.append(("/video", stamp(place), message))
    return write_bag(path, [*records, *others], storage)


def bag_frames(path):
    found = [(record.stamp, record.source and shown(record)) for record in open_recording(path)]
    return [((time - stamp(0)) // PERIOD, index) for time, index in found]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
@pytest.mark.parametrize(
    ("encoder", "codec", "b_frames"),
    [
        ("libx264", "h264", "0"),
        ("libx265", "h265", "0"),
        ("libx264", "h264_nvenc", "2"),
        ("libx265", "hevc;yuv420p;bgr8;bgr8", "2"),
    ],
)
def test_a_bag_of_video_packets(tmp_path, storage, encoder, codec, b_frames):
    bag = video_bag(tmp_path / "bag", packets(encoder, bf=b_frames), codec, storage)
    assert bag_frames(bag) == [(index, index) for index in range(COUNT)]
    assert {header_of(record).frame_id for record in open_recording(bag)} == {"optical"}


@pytest.mark.parametrize(("encoder", "codec"), [("libx264", "h264"), ("libx265", "h265")])
def test_a_bag_begins_at_its_first_key_frame_and_goes_on_after_bad_packets(tmp_path, capfd, encoder, codec):
    stream = packets(encoder)
    stream[25], stream[27] = (25, np.zeros(40, np.uint8)), (27, np.zeros(0, np.uint8))
    found = bag_frames(video_bag(tmp_path / "bag", stream[4:], codec))
    assert [time for time, _ in found] == [*range(10, COUNT)]
    assert found[15] == (25, None) and found[17] == (27, None)
    assert all(time == index for time, index in found[:15] + found[20:])
    assert capfd.readouterr().err == ""


def test_a_bag_of_packets_that_is_cut_off_gives_what_the_decoder_holds(tmp_path):
    bag, records = video_bag(tmp_path / "bag", packets("libx264", bf="2"), "libx264", "sqlite3"), []
    (bag / "metadata.yaml").unlink()
    with contextlib.suppress(DamagedRecording):
        records.extend(open_recording(bag))
    assert [shown(record) for record in records] == [*range(COUNT)]


@pytest.mark.parametrize(("codec", "cause"), [("h264", "a key frame"), ("theora", "'theora', and not H.264")])
def test_a_bag_with_nothing_to_decode_names_the_cause(tmp_path, codec, cause):
    with pytest.raises(ValueError, match=cause):
        list(open_recording(video_bag(tmp_path / "bag", packets("libx264")[1:9], codec)))


def test_images_are_taken_before_a_video_stream_beside_them(tmp_path):
    bag = video_bag(tmp_path / "bag", packets("libx264"), "h264", others=Make().camera(FRAMES[:2], "/raw"))
    assert (open_recording(bag).topic, open_recording(bag, "/video").frame_count) == ("/raw", COUNT)
