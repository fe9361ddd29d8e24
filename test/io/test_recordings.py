import numpy as np
import pytest
from recorded import Make, images, stamp, write_bag, write_folder

from ocst_ros import Box
from ocst_ros.io.drawing import TRACKING_COLOUR, annotate
from ocst_ros.io.recordings import open_recording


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


def test_image_topics_are_listed_when_there_are_several(tmp_path):
    make, (image,) = Make(), images(1)
    bag = write_bag(tmp_path / "bag", [*make.camera([image], "/left"), ("/right", stamp(0), make.png(0, image[::-1]))])
    with pytest.raises(ValueError, match="several Image topics; choose with --topic from /left, /right"):
        open_recording(bag)
    with pytest.raises(ValueError, match=r"no Image messages on /rigth.*/left, /right"):
        open_recording(bag, "/rigth")
    (record,) = open_recording(bag, "right")
    assert np.array_equal(record.bgr(), image[::-1])


def test_a_box_is_drawn_on_a_copy_and_only_while_tracking():
    black, box = np.zeros((200, 200, 3), np.uint8), Box(50, 100, 40, 30)
    assert tuple(annotate(black, box, 0.9, False)[100, 70]) == TRACKING_COLOUR
    lost = annotate(black, box, 0.1, True)
    assert lost[:40].any() and not lost[40:].any()
    assert not black.any()
