import cv2
import numpy as np
import pytest
from recorded import Make, cut, images, read_video, stamp, write_bag, write_folder, write_video

from ocst_ros import Box
from ocst_ros.io.drawing import TRACKING_COLOUR, annotate
from ocst_ros.io.recordings import DamagedRecording, open_recording
from ocst_ros.io.video import VideoWriter


@pytest.mark.parametrize("suffix", [".png", ".PNG", ".bmp", ".tiff"])
def test_a_folder_is_read_in_natural_order_without_its_other_files(tmp_path, suffix):
    folder = write_folder(tmp_path / "clip" / "img", images(12), suffix)
    (folder / "notes.txt").write_text("not a frame")
    (folder / f"._0{suffix}").write_text("left by macOS")
    for path in (folder, folder.parent):
        records = list(open_recording(path, frame_rate=10))
        assert [record.stamp for record in records] == [index * 10**8 for index in range(12)]
        assert all(np.array_equal(record.bgr(), image) for record, image in zip(records, images(12), strict=True))


def test_thermal_images_keep_their_depth_and_are_stretched_for_drawing(tmp_path):
    thermal = images(1)[0][:, :, 0].astype(np.uint16) + 30_000
    (record,) = open_recording(write_folder(tmp_path / "thermal", [thermal]))
    assert np.array_equal(record.frame().planes[0].pixels, thermal)
    assert (record.bgr().min(), record.bgr().max()) == (0, 255)


def test_a_video_has_its_own_stamps_and_says_when_it_is_cut_off(tmp_path):
    video = write_video(tmp_path / "clip.avi", images(60))
    assert [record.stamp for record in open_recording(video)] == [index * 40_000_000 for index in range(60)]
    cut(video, 0.5)
    numbers = []
    with pytest.raises(DamagedRecording, match="promises 60 frames"):
        numbers.extend(record.number for record in open_recording(video))
    assert 25 <= len(numbers) <= 31


def test_image_topics_are_listed_when_there_are_several(tmp_path):
    make, (image,) = Make(), images(1)
    bag = write_bag(tmp_path / "bag", [*make.camera([image], "/left"), ("/right", stamp(0), make.png(0, image[::-1]))])
    with pytest.raises(ValueError, match="several Image topics; choose with --topic from /left, /right"):
        open_recording(bag)
    with pytest.raises(ValueError, match=r"no Image messages on /rigth.*/left, /right"):
        open_recording(bag, "/rigth")
    (record,) = open_recording(bag, "right")
    assert np.array_equal(record.bgr(), image[::-1])


def test_the_video_is_webm_keeps_one_size_and_is_written_quietly(tmp_path, capfd):
    with VideoWriter(tmp_path / "out.webm", 30000 / 1001) as video:
        for image in (*images(2), cv2.resize(images(1)[0], (100, 70))):
            video.write(image)
    head = (tmp_path / "out.webm").read_bytes()[:1000]
    assert b"webm" in head and b"V_VP8" in head
    assert [frame.shape for frame in read_video(tmp_path / "out.webm")] == [(210, 320, 3)] * 3
    assert capfd.readouterr().err == ""


def test_a_box_is_drawn_on_a_copy_and_only_while_tracking():
    black, box = np.zeros((200, 200, 3), np.uint8), Box(50, 100, 40, 30)
    assert tuple(annotate(black, box, 0.9, False)[100, 70]) == TRACKING_COLOUR
    lost = annotate(black, box, 0.1, True)
    assert lost[:40].any() and not lost[40:].any()
    assert not black.any()
