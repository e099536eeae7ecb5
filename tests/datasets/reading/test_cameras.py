import cv2
import pytest

from synth import SynthError

ROW = "0 0.35 0.4375 0.2 0.375\n"
XML = (
    "<annotation><size><width>80</width><height>64</height></size><object><name>car</name><bndbox>"
    "<xmin>20</xmin><ymin>16</ymin><xmax>36</xmax><ymax>40</ymax></bndbox></object></annotation>"
)
CAR = [("car", 20, 16, 36, 40)]
NAMES = {"classes.txt": "car"}


def numbered(patterns):
    """Three files for each pattern, with # for their number."""
    return {
        p.replace("#", f"000{n}"): content for p, content in patterns.items() for n in (1, 2, 3)
    }


@pytest.mark.parametrize("thermal", ["grey", "iron"])
@pytest.mark.parametrize(
    ("rgb", "ir"),
    [
        ("visible/#.jpg", "heat/#.jpg"),
        ("photo/#.jpg", "thermal/#.jpg"),
        ("optisch/#.jpg", "waerme/#.png"),
        ("可见光/#.jpg", "红外/#.jpg"),
        ("cam0/#.png", "cam1/#.png"),
        ("images/train/#.jpg", "image/train/#.jpg"),
        ("images/train/#.jpg", "imagesIR/train/#.jpg"),
        ("images/#.jpg", "images2/#.jpg"),
        ("seq1/v/#v.png", "seq1/i/#i.png"),
        ("seq1/visible/v#.jpg", "seq1/infrared/i#.jpg"),
        ("train_zoom/#.jpg", "train_boson/#.jpg"),
        ("trainA/#.jpg", "trainB/#.jpg"),
        ("#_rgb.jpg", "#_ir.jpg"),
        ("#.jpg", "#_thermal.jpg"),
        ("#_co.png", "#_ir.png"),
        ("rgb#.jpg", "ir#.jpg"),
        ("MAX_#.JPG", "IRX_#.JPG"),
        ("frame_rgb_#.jpg", "frame_lwir_#.jpg"),
        ("#.jpg", "#.tiff"),
        ("#.jpg", "heat/#.jpg"),
        ("rgb/IMG_#.jpg", "thermal/FLIR#.jpg"),
        ("Video_V/V_BIRD_001_#.png", "Video_IR/IR_BIRD_001_#.png"),
        ("crop_LR_visible/FLIR_#.jpg", "cropinfrared/FLIR_#.jpg"),
        ("train/RGB/FLIR_#.jpg", "train/thermal_8_bit/FLIR_#.jpeg"),
        ("JPEGImages/FLIR_#_RGB.jpg", "JPEGImages/FLIR_#_PreviewData.jpeg"),
        ("DJI_#_W.JPG", "DJI_#_T.JPG"),
        ("day_cam/#.jpg", "boson/#.jpg"),
        ("wide/DJI_20300101100000_#_W.JPG", "heat/DJI_20300101100001_#_T.JPG"),
        ("rgb/thermal_plant/#.jpg", "ir/thermal_plant/#.jpg"),
    ],
)
def test_two_cameras(read, rgb, ir, thermal):
    found = read(numbered({rgb: "rgb", ir: thermal}))
    expected = [
        {"rgb": rgb.replace("#", n), "ir": ir.replace("#", n)} for n in ("0001", "0002", "0003")
    ]
    assert (found.files, found.errors) == (expected, [])


@pytest.mark.parametrize(
    "patterns",
    [
        {"day/#.jpg": "rgb", "night/#.jpg": "grey"},
        {"seq1/#.jpg": "rgb", "seq2/#.jpg": "grey"},
        {"city/#.jpg": "rgb", "park/#.jpg": "rgb"},
        {"cat_#.jpg": "rgb", "dog_#.jpg": "rgb"},
        {"thermal_plant/#.jpg": "rgb", "harbour/#.jpg": "rgb"},
        {"thermal_plant_#.jpg": "rgb", "harbour_#.jpg": "rgb"},
        {"rgb/#.jpg": "rgb", "gray/#.jpg": "grey"},
        {"w_#.jpg": "grey", "t_#.jpg": "grey"},
        {"city/#.jpg": "rgb", "city/#.txt": ROW, "lab/#.jpg": "grey", "lab/#.txt": "0 .1 .1 .1 .1"},
    ],
)
def test_equal_numbers_alone_make_no_pair(read, patterns):
    found = read(numbered(patterns))
    assert (len(found.files), len(found.dataset.modalities)) == (6, 1)


def test_many_sequences_with_unknown_camera_words(read):
    files = {}
    for sequence in range(12):
        files |= numbered({f"s{sequence}_photo/#.jpg": "rgb", f"s{sequence}_heat/#.jpg": "grey"})
    found = read(files)
    assert found.pairs == 36
    assert all(each["rgb"].replace("photo", "heat") == each["ir"] for each in found.files)


def test_numbered_cameras_in_each_sequence(read):
    files = {
        f"{clip}/{n}/#.jpg": kind for clip in "ab" for n, kind in (("00", "rgb"), ("01", "grey"))
    }
    assert read(numbered(files)).pairs == 6


def test_a_grey_visible_camera_has_a_twin_too(read):
    found = read(numbered({"visible/#.jpg": "grey", "heat/#.jpg": "grey", "xml/#.xml": XML}))
    assert (found.pairs, found.boxes("ir"), found.kinds) == (3, [CAR] * 3, ["guessed-cameras"])


def test_each_camera_keeps_its_labels_under_unknown_words(read):
    patterns = {"images/photo/#.jpg": "rgb@a", "images/heat/#.jpg": "grey@a"}
    found = read(numbered(patterns | {"labels/photo/#.txt": "", "labels/heat/#.txt": ROW}) | NAMES)
    assert (found.boxes("rgb"), found.boxes("ir")) == ([[]] * 3, [CAR] * 3)


def test_dji_card(read):
    files = dict(NAMES)
    for number, start in ((1, "100159"), (2, "100300")):
        later = {"100159": "100200"}.get(start, start)
        files[f"DCIM/DJI_20300101{start}_000{number}_W.JPG"] = "rgb wide"
        files[f"DCIM/DJI_20300101{later}_000{number}_Z.JPG"] = "rgb wide"
        files[f"DCIM/DJI_20300101{later}_000{number}_S.JPG"] = "rgb wide"
        files[f"DCIM/DJI_20300101{later}_000{number}_T.JPG"] = "iron"
    files["DCIM/DJI_20300102090000_0001_W.JPG"] = "rgb wide"  # another flight's first shot
    found = read(files)
    lenses = [sorted(file[-5] for file in each.values()) for each in found.files]
    assert sorted(lenses) == [["T", "W"], ["T", "W"], ["W"], ["Z"], ["Z"]]
    assert len({found.dataset.meta(index)["scene"] for index in range(5)}) == 3

    found = read({f.replace("JPG", "txt"): ROW for f in files if f.endswith("T.JPG")})
    assert (found.boxes("ir"), found.boxes("rgb")) == ([CAR] * 2, [None] * 5)
    assert found.dataset.labelled_cameras == ("ir",)


def test_dji_numbers_that_alternate_pair_by_their_time(source, read):
    names = {"0002_T": 0, "0003_W": 10, "0004_T": 11, "0005_W": 20}
    root = source({f"DJI_{name}.JPG": "grey" if "T" in name else "rgb" for name in names})
    for name, second in names.items():
        file = root / f"DJI_{name}.JPG"
        comment = b"\xff\xfe\x00\x15" + b"2030:01:01 10:00:%02d" % second
        file.write_bytes(file.read_bytes()[:2] + comment + file.read_bytes()[2:])
    assert [each for each in read({}).files if len(each) == 2] == [
        {"rgb": "DJI_0003_W.JPG", "ir": "DJI_0004_T.JPG"}
    ]


def test_roadscene_pairs_the_folders_of_one_size(read):
    kinds = {"crop_HR_visible": "rgb large", "crop_LR_visible": "rgb", "cropinfrared": "grey"}
    kinds["infrared"] = "grey wide"
    found = read(numbered({f"{folder}/FLIR_#.jpg": kind for folder, kind in kinds.items()}))
    assert [[file.split("/")[0] for file in each.values()] for each in found.files] == [
        ["crop_LR_visible", "cropinfrared"]
    ] * 3
    assert found.kinds == ["unused-images"]
    chosen = read({}, rgb_files="crop_HR_visible", ir_files="infrared")
    assert chosen.files[0] == {
        "rgb": "crop_HR_visible/FLIR_0001.jpg",
        "ir": "infrared/FLIR_0001.jpg",
    }
    assert (len(chosen.files), chosen.kinds) == (3, [])


def test_aligned_flir(read):
    patterns = {"Annotations/FLIR_#_PreviewData.xml": XML}
    for folder in ("JPEGImages", "AnnotatedImages"):
        patterns |= {f"{folder}/FLIR_#_RGB.jpg": "rgb", f"{folder}/FLIR_#_PreviewData.jpeg": "grey"}
    lists = {
        "align_train.txt": "FLIR_0001_PreviewData\nFLIR_0002_PreviewData\n",
        "align_validation.txt": "FLIR_0003_PreviewData\n",
    }
    found = read(numbered(patterns) | lists)
    assert (found.pairs, found.splits) == (3, ["train", "train", "val"])
    assert found.boxes("rgb") == found.boxes("ir") == [CAR] * 3
    assert all(file.startswith("JPEG") for each in found.files for file in each.values())


def coco(names):
    return {
        "images": [{"id": n, "file_name": name} for n, name in enumerate(names)],
        "annotations": [
            {"id": n, "image_id": n, "category_id": 1, "bbox": [20, 16, 16, 24]}
            for n in range(len(names))
        ],
        "categories": [{"id": 1, "name": "car"}],
    }


def test_a_coco_file_for_one_camera_brings_the_twins(read):
    files = numbered({"test/rgb/#.jpg": "rgb", "test/ir/#.jpg": "grey"})
    found = read(files | {"val_ir.json": coco([f"000{n}.jpg" for n in (1, 2, 3)])})
    assert (found.pairs, found.splits, found.boxes("rgb")) == (3, ["val"] * 3, [CAR] * 3)


def test_halmstad_videos(read):
    files = {
        "Video_IR/IR_BIRD_001.mp4": ("grey", 3),
        "Video_V/V_BIRD_001.mp4": ("rgb", 3),
        "Video_IR/IR_DRONE_001.mp4": ("grey", 2),
        "Video_V/V_DRONE_001.mp4": ("rgb", 5),
        "Video_IR/IR_BIRD_001_LABELS.mat": b"MATLAB 5.0",
    }
    found = read(files)
    assert (found.pairs, len(found.files), found.errors) == (3, 10, ["unread-labels"])
    assert read({}, labels="none").errors == []


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("rgb", CAR), ("rgb large", [("car", 40, 32, 72, 80)]), ("rgb wide", None)],
)
@pytest.mark.parametrize("labels", ["ir/#.xml", "Annotations/#.xml"])
def test_labels_are_lent_only_within_one_field_of_view(read, kind, expected, labels):
    found = read(numbered({"rgb/#.jpg": kind, "ir/#.jpg": "grey", labels: XML}))
    assert (found.boxes("ir"), found.boxes("rgb")) == ([CAR] * 3, [expected] * 3)


def test_a_twin_without_a_label_file_is_not_background(read):
    files = numbered({"rgb/#.jpg": "rgb", "ir/#.jpg": "grey", "ir/#.txt": ROW}) | NAMES
    found = read(files | {"rgb/0001.txt": ROW, "rgb/0002.txt": ""})
    assert found.boxes("rgb") == [CAR, [], None]


@pytest.mark.parametrize(
    ("twin", "kept"),
    [("zoom/#.jpg", 3), ("wide/#_copy.jpg", 3), ("background/#.jpg", 6), ("wide2/#.jpg", 6)],
)
def test_unlabelled_lookalikes_of_one_camera_are_left_out(read, twin, kept):
    found = read(numbered({"wide/#.jpg": "rgb@a", "wide/#.txt": ROW, twin: "rgb@a"}) | NAMES)
    assert len(found.files) == kept
    assert ("unlabelled-twin" in found.kinds) == (kept == 3)


def test_one_label_for_two_unexplained_folders_asks_for_the_flags(read):
    found = read(
        numbered({"a/#.jpg": "grey", "b/#.jpg": "grey", "c/1#.jpg": "grey"})
        | numbered({"Annotations/#.xml": XML})
    )
    assert found.errors == ["ambiguous-label"]
    assert "--rgb-files" in found.messages
    found = read({}, rgb_files="a", ir_files="b")
    assert (found.pairs, found.kinds, found.boxes("ir")) == (3, [], [CAR] * 3)


@pytest.mark.parametrize(
    ("rgb", "ir", "options"),
    [
        ("#_1.jpg", "#_2.jpg", {"rgb_files": "*_1.jpg", "ir_files": "*_2.JPG"}),
        ("left/#.jpg", "right/#.jpg", {"ir_files": "right"}),
        ("#_left.jpg", "#_right.jpg", {"ir_files": "*_right.*"}),
        ("day/#.jpg", "night/#.jpg", {"rgb_files": ["day"]}),
        ("ir/#.jpg", "rgb/#.jpg", {"rgb_files": "ir", "ir_files": "rgb/"}),
        ("#.jpg", "../elsewhere/#.jpg", {"ir_files": "../elsewhere"}),
    ],
)
def test_flags_overrule_names_and_pixels(read, rgb, ir, options):
    files = numbered({rgb: "grey", ir: "rgb", rgb.replace("jpg", "txt"): ROW}) | NAMES
    found = read(files, **options)
    assert [each["rgb"] for each in found.files] == [rgb.replace("#", f"000{n}") for n in (1, 2, 3)]
    assert (found.pairs, found.boxes("rgb")) == (3, [CAR] * 3)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"ir_files": "heat"}, "nothing in"),
        ({"ir_files": "*.jpg", "rgb_files": "a.*"}, "fits both"),
    ],
)
def test_flags_that_cannot_be_followed(read, options, reason):
    with pytest.raises(SynthError, match=reason):
        read({"a.jpg": "rgb"}, **options)


def test_read_as_keeps_pixels_from_making_two_cameras(read):
    found = read(numbered({"a/#.jpg": "rgb", "b/#.jpg": "grey"}), read_as="rgb")
    assert (len(found.files), found.pairs) == (6, 0)


@pytest.mark.parametrize(
    "mask", ["masks/#.png", "images/#_mask.png", "depth/#.tiff", "labels/#.png"]
)
def test_masks_are_no_thermal_camera(read, mask):
    found = read(numbered({"images/#.jpg": "rgb", mask: "grey"}))
    assert (len(found.files), found.dataset.modalities, found.kinds) == (
        3,
        ("rgb",),
        ["not-frames"],
    )


@pytest.mark.parametrize(
    ("name", "kind", "camera"),
    [
        ("thermal/#.jpg", "iron", "ir"),
        ("DJI_#_T.JPG", "iron", "ir"),
        ("thermal/#.jpg", "rgb", "rgb"),
    ],
)
def test_a_thermal_name_with_a_palette_is_thermal(read, name, kind, camera):
    assert read(numbered({name: kind})).dataset.modalities == (camera,)


def test_coloured_text_does_not_hide_a_thermal_camera(source, read):
    root = source(numbered({"photo/#.png": "rgb", "heat/#.png": "grey"}))
    for file in map(str, root.glob("heat/*")):
        image = cv2.imread(file)
        image[2:6, 2:40] = 0, 255, 0
        cv2.imwrite(file, image)
    assert read({}).pairs == 3
