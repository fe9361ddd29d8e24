import numpy as np
import pytest

from ocst_ros.io.labels import read_labels

EXPECTED = [[9.5, 19, 30, 40], [np.nan] * 4, [-3, 5, 7, 8]]
CLEAN = "10.5,20,30,40\nNaN,NaN,NaN,NaN\n-2,6,7,8\n"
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
    "zeros for absent": CLEAN.replace("NaN", "0"),
    "minus ones for absent": CLEAN.replace("NaN", "-1"),
    "VOT polygons": "10.5,30,20,20,40.5,50,30,60\n" + "nan," * 7 + "nan\n-2,14,-2,6,5,6,5,14\n",
}


def labels(tmp_path, text, **options):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    return read_labels(tmp_path / "labels.txt", **options)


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
        ("0,1,2,3,4\n", "has 5"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "corners"),
        ("1,5 2,5 3,5 4,5\n", "line 1.*decimal commas"),
    ],
)
def test_a_wrong_or_ambiguous_line_is_named(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        labels(tmp_path, text)
