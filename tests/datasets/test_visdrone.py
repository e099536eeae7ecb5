import pytest

from synth import SynthError, open_dataset

ROW = "10,20,30,40,1,4,0,0\n"


def source(make, text):
    files = {"images/a.jpg": "rgb", "annotations/a.txt": text}
    files |= {"images/b.jpg": "rgb", "annotations/b.txt": ROW}
    return make(files, "VisDrone2019-DET-val")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        (ROW, [("car", 10, 20, 40, 60)]),
        ("\ufeff10, 20, 30, 40, 1, 1, 0, 0,\r\n\r\n", [("pedestrian", 10, 20, 40, 60)]),
        ("10,20,30,40,1,10,1,2", [("motor", 10, 20, 40, 60)]),
        ("10,20,30,40,0,0,0,0", [(None, 10, 20, 40, 60, "ignore")]),
        ("10,20,30,40,1,11,0,0", [(None, 10, 20, 40, 60, "ignore")]),
        ("10,20,30,40,0,4,0,0", [("car", 10, 20, 40, 60, "ignore")]),
        ("10,20,30,0,1,4,0,0", []),
    ],
)
def test_rows(make, rows, text, expected):
    dataset = open_dataset(source(make, text))
    assert (dataset.format, dataset.splits, rows(dataset)) == ("visdrone", ("val",), expected)


@pytest.mark.parametrize(
    ("row", "reason"),
    [("10,20,30,40,1,12,0,0", "unknown class 12"), ("10,20,30", "expected 8 numbers")],
)
def test_bad_rows(make, row, reason):
    with pytest.raises(SynthError, match=f"a.txt:2: {reason}"):
        open_dataset(source(make, ROW + row))[0]


def test_the_downloads_side_by_side_are_the_splits(make):
    files = {}
    for part in ("train", "val", "test-dev"):
        files[f"VisDrone2019-DET-{part}/images/a.jpg"] = "rgb"
        files[f"VisDrone2019-DET-{part}/annotations/a.txt"] = ROW
    dataset = open_dataset(make(files))
    assert [(frame.split, len(frame.rgb.boxes)) for frame in dataset] == [
        ("train", 1),
        ("val", 1),
        ("test", 1),
    ]
