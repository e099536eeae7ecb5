import numpy as np
import pytest

from synth import SynthError, check_dataset, export_dataset, open_dataset

BOX = "<bndbox><xmin>10</xmin><ymin>20</ymin><xmax>40</xmax><ymax>60</ymax></bndbox>"
CAR = ("car", 10, 20, 40, 60)


def thing(name="car", shape=BOX):
    return f"<object><name>{name}</name>{shape}</object>"


def xml(*parts):
    return "\n".join(["<annotation><filename>../wrong.jpg</filename>", *parts, "</annotation>"])


def source(make, content):
    return make({"JPEGImages/a.jpg": "rgb", "Annotations/a.xml": content})


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (xml(), []),
        (xml(thing()), [CAR]),
        ("\ufeff" + xml(thing(" car\n")).replace("\n", "\r\n"), [CAR]),
        (xml(thing()).encode("utf-16"), [CAR]),
        (xml("<size><width>0</width><height>0</height></size>", thing()), [CAR]),
        (xml(thing(shape=BOX.replace("10", "10.5"))), [("car", 10.5, 20, 40, 60)]),
        (
            xml("<source><database>The VOC2007 Database</database></source>", thing()),
            [("car", 9, 19, 40, 60)],
        ),
        (xml(thing(shape=BOX + "<difficult>1</difficult>")), [(*CAR, "ignore")]),
        (xml(thing("DontCare")), [(None, 10, 20, 40, 60, "ignore")]),
        (xml(thing(shape=f"<part><name>wheel</name>{BOX.replace('40', '15')}</part>{BOX}")), [CAR]),
        (
            xml(
                thing(
                    shape="<robndbox><cx>50</cx><cy>50</cy><w>40</w><h>20</h><angle>1.5707963</angle></robndbox>"
                )
            ),
            [("car", 40, 30, 60, 70)],
        ),
    ],
    ids=range(11),
)
def test_objects(make, rows, content, expected):
    assert rows(open_dataset(source(make, content))) == expected


LAUGHS = '<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><annotation>&b;</annotation>'


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (xml("<!-- <object> -->", thing(), thing(shape="")), "a.xml:4: an object needs a <bndbox>"),
        (xml(thing(shape=BOX.replace("10", "ten"))), "a.xml:2: an object needs"),
        (xml(thing(shape=BOX.replace("10", "90"))), "a.xml:2: .* negative"),
        (xml(thing("")), "a.xml:2: unknown class"),
        (xml("<object>"), "a.xml:3: is not valid XML"),
        (xml("<size><width>400</width><height>200</height></size>"), "gives 400x200"),
        (LAUGHS, "declares XML entities"),
        (LAUGHS.encode("utf-16"), "declares XML entities"),
    ],
    ids=range(8),
)
def test_bad_input(make, content, reason):
    with pytest.raises(SynthError, match=reason):
        open_dataset(source(make, content))[0]


def test_image_sets_give_the_splits(make):
    files = {f"JPEGImages/{stem}.jpg": "rgb" for stem in "abc"}
    files |= {f"Annotations/{stem}.xml": xml(thing()) for stem in "abc"}
    lists = {"train": "a\n", "val": "b\r\n", "trainval": "a\nb\n", "test": "c", "car_val": "a -1"}
    files |= {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()}
    dataset = open_dataset(make(files | {"SegmentationClass/a.png": "grey"}))
    assert [(e.stem, e.split) for e in dataset.entries] == [
        ("a", "train"),
        ("b", "val"),
        ("c", "test"),
    ]


def test_llvip(make, rows):
    files = {}
    for split, stem in (("train", "010001"), ("test", "190001")):
        files[f"visible/{split}/{stem}.jpg"] = "rgb"
        files[f"infrared/{split}/{stem}.jpg"] = np.full((100, 200, 3), 90, np.uint8)
        files[f"Annotations/{stem}.xml"] = xml(thing("person"))
    dataset = open_dataset(make(files))
    assert (dataset.splits, dataset.problems) == (("train", "test"), [])
    assert rows(dataset, 1, "rgb") == rows(dataset, 1, "ir") == [("person", 10, 20, 40, 60)]
    assert (dataset[0].rgb.image.shape, dataset[0].ir.image.shape) == ((100, 200, 3), (100, 200))


def polygon(*points):
    tags = (f"<x{n}>{x}</x{n}><y{n}>{y}</y{n}>" for n, (x, y) in enumerate(points, 1))
    return f"<polygon>{''.join(tags)}</polygon>"


def test_dronevehicle(make, rows):
    image = np.full((712, 840, 3), 255, np.uint8)
    image[100:-100, 100:-100] = 50
    diamond = polygon((150, 110), (190, 150), (150, 190), (110, 150))
    in_border = polygon((40, 200), (120, 200), (120, 230), (40, 230))
    names = ("feright_car", "feright car", "feright", "truvk", "*")
    point = thing("car", "<point><x>300</x><y>300</y></point>")
    root = make(
        {
            "val/valimg/00001.png": image,
            "val/valimgr/00001.png": image,
            "val/vallabel/00001.xml": xml(thing("van", in_border), point),
            "val/vallabelr/00001.xml": xml(*(thing(name, diamond) for name in names)),
        }
    )
    dataset = open_dataset(root)
    assert (dataset.format, dataset.splits) == ("dronevehicle", ("val",))
    assert rows(dataset, 0, "rgb") == [("van", 0, 100, 20, 130)]
    assert rows(dataset, 0, "ir") == [
        *[("freight_car", 10, 10, 90, 90)] * 3,
        ("truck", 10, 10, 90, 90),
        (None, 10, 10, 90, 90, "ignore"),
    ]
    thermal = dataset[0].ir
    assert (thermal.size_px, thermal.image.max()) == ((640, 512), 50)
    assert thermal.boxes.corners[0].tolist() == [[50, 10], [90, 50], [50, 90], [10, 50]]
    assert [(p["kind"], p["line"]) for p in check_dataset(root)["problems"]] == [("empty-box", 3)]


def test_what_we_write(yolo, tmp_path, rows):
    export_dataset(
        yolo("0 0.5 0.5 0.2 0.4", names="['<a> & b', bus]"), tmp_path / "out", format="voc"
    )
    text = (tmp_path / "out/Annotations/a.xml").read_text()
    assert "<xmin>81</xmin><ymin>31</ymin><xmax>120</xmax><ymax>70</ymax>" in text
    assert (tmp_path / "out/ImageSets/Main/train.txt").read_text() == "a\n"
    again = open_dataset(tmp_path / "out")
    assert (again.classes, rows(again)) == (["<a> & b", "bus"], [("<a> & b", 80, 30, 120, 70)])


def test_real_hit_uav_files_agree_with_their_yolo_labels(shared):
    converted = open_dataset(shared / "hit-uav")
    stems = [entry.stem for entry in converted.entries]
    for frame in open_dataset(shared / "samples/hit-uav-voc"):
        expected = converted.boxes(stems.index(frame.stem), "ir").xyxy
        assert frame.ir.boxes.xyxy == pytest.approx(expected, abs=0.01)
