import numpy as np
import pytest

from ocst_ros.io.labels import read_label_file

EXPECTED = [[9.5, 19, 30, 40], [np.nan] * 4, [-3, 5, 7, 8]]
CLEAN = "10.5,20,30,40\nNaN,NaN,NaN,NaN\n-2,6,7,8\n"
TRACK = (
    "frame,stamp,x,y,width,height,confidence,lost\n1,0.04,9.5,19,30,40,1,0\n2,0.08,1,1,9,9,0.1,1\n4,0.16,0,5,7,8,1,0\n"
)
SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "commas and spaces": CLEAN.replace(",", ", "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("10.5", '"10,5"'),
    "mixed separators": "10.5,20\t30 40\nnan nan nan nan\n-2\t6\t7\t8",
    "CRLF and a byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank lines and empty rows": "\n" + CLEAN.replace("\n", "\n \n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "a title and a header": "Flight 7, 2024\n\nX,Y,Width (px),Height (px)\n" + CLEAN,
    "comments": "# 1 2 3 4\n" + CLEAN + "# the end\n",
    "named columns": "frame,h,w,x,y\n1,40,30,10.5,20\n2,nan,nan,nan,nan\n3,8,7,-2,6\n",
    "named columns left empty": "frame,x,y,w,h\n1,10.5,20,30,40\n2,,,,\n3,-2,6,7,8\n",
    "a spreadsheet's not available": CLEAN.replace("NaN", "#N/A"),
    "the same in German": CLEAN.replace("NaN", "#NV").replace(",", ";"),
    "zeros for absent": CLEAN.replace("NaN", "0"),
    "minus ones for absent": CLEAN.replace("NaN", "-1"),
    "VOT polygons": "10.5,30,20,20,40.5,50,30,60\n" + "nan," * 7 + "nan\n-2,14,-2,6,5,6,5,14\n",
}


def labels(tmp_path, text, **options):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    return read_label_file(tmp_path / "labels.txt", **options).boxes


@pytest.mark.parametrize("form", SAME)
def test_every_way_of_saving_gives_the_same_boxes(tmp_path, form):
    np.testing.assert_array_equal(labels(tmp_path, SAME[form]), EXPECTED)


def test_labels_that_count_from_zero(tmp_path):
    assert labels(tmp_path, CLEAN, origin=0)[0].tolist() == [10.5, 20, 30, 40]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no boxes"),
        ("1,2,3,4\n1,2,3\n", "line 2.*has 3"),
        ("1,2,3O,4\n", "line 1.*'3O' is not a number"),
        ("1,2,3,4\n1,2,inf,4\n", "line 2.*'inf' is not a number"),
        ("1,2,-3,4\n", "negative"),
        ("1,2,3,4\n#DIV/0!,2,3,4\n", "line 2.*'#DIV/0!' is not a number"),
        ("#REF!,#REF!,#REF!,#REF!\n1,2,3,4\n", "line 1.*not a number"),
        (TRACK + "3,0.2,1,2,3,4,0.9,0\n", "line 5.*rises from row to row"),
        (TRACK + "99999999999,0.2,1,2,3,4,0.9,0\n", "line 5.*under 10000000"),
        (TRACK + "5,0.2,1,2,3,4,0.9,2\n", "lost 0 or 1"),
        ("0,1,2,3,4\n", "has 5"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "corners"),
        ("1,5 2,5 3,5 4,5\n", "line 1.*decimal commas"),
    ],
)
def test_a_wrong_or_ambiguous_line_is_named(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        labels(tmp_path, text)


def test_a_first_row_that_is_not_available_is_a_frame(tmp_path):
    np.testing.assert_array_equal(labels(tmp_path, "#N/A,#N/A,#N/A,#N/A\n" + CLEAN), [[np.nan] * 4, *EXPECTED])


def test_a_track_keeps_its_origin_its_frame_numbers_its_lost_flag_and_its_stamps(tmp_path):
    absent = [np.nan] * 4
    np.testing.assert_array_equal(labels(tmp_path, TRACK), [absent, [9.5, 19, 30, 40], absent, absent, [0, 5, 7, 8]])
    assert read_label_file(tmp_path / "labels.txt").stamps == {1: 0.04, 2: 0.08, 4: 0.16}


@pytest.mark.parametrize(
    "files",
    [
        {"full_occlusion.txt": "0,1,0,0,0", "out_of_view.txt": "0,0,1,0,0\n"},
        {"absence.label": "0\r\n1\r\n1\r\n0\r\n0\r\n"},
    ],
)
def test_the_absent_frames_of_lasot_and_got_10k(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())
    found = labels(tmp_path, "1,2,3,4\n" * 3 + "1,2,-3,4\n1,2,3,4\n")
    assert np.isnan(found).all(axis=1).tolist() == [False, True, True, True, False]


@pytest.mark.parametrize(("flags", "cause"), [("0,1", "has 2 flags, but there are 3 labels"), ("0,2,0", "has '2'")])
def test_flags_that_do_not_fit_are_refused(tmp_path, flags, cause):
    (tmp_path / "out_of_view.txt").write_text(flags)
    with pytest.raises(ValueError, match=f"out_of_view.txt {cause}"):
        labels(tmp_path, CLEAN)
