"""Flags beat what files declare, which beats the names of folders."""

import os
import random
from itertools import product

import pytest

from synth import SynthError, export_dataset, open_dataset

ROW = "0 0.35 0.4375 0.2 0.375\n"
XML = (
    "<annotation><object><name>car</name><bndbox><xmin>20</xmin><ymin>16</ymin><xmax>36</xmax>"
    "<ymax>40</ymax></bndbox></object></annotation>"
)
CAR = [("car", 20, 16, 36, 40)]
NAMES = {"classes.txt": "car"}
SPLITS = "train: images/train\nval: images/val\nnames: [car]\n"


def yolo(*names, root=""):
    files = {f"{root}images/{name}.jpg": "grey" for name in names}
    return files | {f"{root}labels/{name}.txt": ROW for name in names}


def coco(*names):
    return {
        "images": [{"id": n, "file_name": name} for n, name in enumerate(names)],
        "annotations": [
            {"id": n, "image_id": n, "category_id": 1, "bbox": [20, 16, 16, 24]}
            for n in range(len(names))
        ],
        "categories": [{"id": 1, "name": "car"}],
    }


def stems(found):
    return [f"{entry.split}/{entry.stem}" for entry in found.dataset.entries]


@pytest.mark.parametrize("inside", ["", "data.yaml"])
@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("path: {real}\n" + SPLITS, ["train/c", "val/d"]),
        ("path: ../real\n" + SPLITS, ["train/c", "val/d"]),
        ("path: real\n" + SPLITS, ["train/c", "val/d"]),
        (SPLITS.replace("images/", "{real}/images/"), ["train/c", "val/d"]),
        (SPLITS.replace("images/val", "{real}/images/val"), ["train/a", "val/d"]),
        ("path: /content/src\n" + SPLITS, ["train/a", "val/b"]),
        ("path: ../datasets/src\n" + SPLITS, ["train/a", "val/b"]),
        ("train: images/val\nval: images/train\nnames: [car]", ["train/b", "val/a"]),
    ],
)
def test_data_yaml_says_where_the_images_are(source, read, config, expected, inside):
    real = source(yolo("train/c", "val/d"), "real")
    found = read(yolo("train/a", "val/b") | {"data.yaml": config.format(real=real)}, inside)
    assert (stems(found), found.boxes(), found.errors) == (expected, [CAR] * 2, [])


@pytest.mark.parametrize(
    "config",
    [
        SPLITS.replace("images/val", "/mnt/gone/images/val"),
        SPLITS.replace("images/val", "D:/src/images/val"),
        SPLITS.replace("images/val", "other/images/val"),
        "path: /mnt/gone\n" + SPLITS,
    ],
)
def test_no_folder_stands_in_for_a_missing_one(source, read, config, tmp_path):
    root = source(yolo("train/a", "val/b") | {"data.yaml": config})
    with pytest.raises(SynthError, match="does not exist"):
        open_dataset(root)
    with pytest.raises(SynthError, match="does not exist"):
        export_dataset(root, tmp_path / "out")
    assert stems(read({}, lists="none")) == ["train/a", "val/b"]


def test_roboflow_may_name_a_split_that_it_left_empty(read):
    config = "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: [car]"
    found = read(yolo("a", root="train/") | yolo("b", root="valid/") | {"data.yaml": config})
    assert (stems(found), found.errors) == (["train/a", "val/b"], [])


def test_an_edited_data_yaml_of_ours_is_followed(rendered, source):
    real = source(yolo("val/d"), "real")
    file = rendered / "ir/data.yaml"
    file.write_text(file.read_text().replace("images/val", f"{real}/images/val"))
    dataset = open_dataset(file)
    assert [entry.stem for entry in dataset.entries] == ["000000", "000001", "d"]
    assert (dataset.meta(0)["clip"], dataset.boxes(0, "ir").ignore.sum()) == ("c0", 1)
    assert "give it as the source" in str(open_dataset(rendered).problems)


@pytest.mark.parametrize(
    "config",
    [
        "train: a/train\nval: a/val\ntrain_ir: b/train\nval_ir: b/val",
        "train_rgb: a/train\nval_rgb: a/val\ntrain_ir: b/train\nval_ir: b/val",
        "ir_train: b1.txt\nir_val: b2.txt\nrgb_train: a1.txt\nrgb_val: a2.txt",
    ],
)
def test_two_stream_data_yaml(read, config):
    files = {"data.yaml": config + "\nnames: [car]"}
    for number, split in enumerate(("train", "val"), 1):
        files[f"labels/{split}/{number}.txt"] = ROW
        for camera in "ab":
            files[f"{camera}/{split}/{number}.jpg"] = "grey"
            files[f"{camera}{number}.txt"] = f"./{camera}/{split}/{number}.jpg"
    found = read(files, "data.yaml")
    assert found.files[1] == {"rgb": "a/val/2.jpg", "ir": "b/val/2.jpg"}
    assert (found.splits, found.kinds) == (["train", "val"], [])
    assert found.boxes("rgb") == found.boxes("ir") == [CAR] * 2


@pytest.mark.parametrize(
    "expected",
    [
        {"train/road": "train", "val/train_station": "val", "val/test_site": "val"},
        {"train/test_site": "train", "val/train": "val", "val/bus": "val"},
        {"train_station": "train", "test_site": "train", "harbour": "train"},
        {"trainval/train": "train", "trainval/val": "val"},
        {"test/train": "train", "test/valid": "val"},
        {"train2017": "train", "val2017": "val", "test_hard": "test"},
        {"obj_train_data": "train", "obj_Validation_data": "val"},
        {"train_ST_001/car_001": "train", "test_LT_002/car_002": "test"},
        {"trainingset": "train", "testingset": "test"},
        {"train_test_split/val": "val", "train_test_split/train": "train"},
    ],
)
def test_splits_from_folder_names(read, expected):
    found = read({f"{folder}/{number}.jpg": "grey" for number, folder in enumerate(expected)})
    folders = [os.path.dirname(files["ir"]) for files in found.files]
    assert dict(zip(folders, found.splits, strict=True)) == expected


@pytest.mark.parametrize("inside", ["", "Test_detection&tracking"])
def test_vip_cup_test_folders(read, inside):
    files = {}
    for camera, stem, kind in (("IR", "IR_BIRD_068_001", "grey"), ("RGB", "V_BIRD_068_001", "rgb")):
        files[f"Test_detection&tracking/{camera}/images/{stem}.png"] = kind
        files[f"Test_detection&tracking/{camera}_test_images/labels/train/{stem}.txt"] = ROW
    files |= {
        "Train/IR/images/IR_BIRD_001_001.png": "grey",
        "Train/IR/labels/IR_BIRD_001_001.txt": "",
    }
    found = read(files, inside)
    assert (found.splits[-1], found.pairs, found.errors) == ("test", 1, [])
    assert found.boxes("ir")[-1] == found.boxes("rgb")[-1] == [("bird", 20, 16, 36, 40)]


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("images/a/#.jpg", "labels/#.txt"),
        ("images/#.jpg", "labels/batch1/#.txt"),
        ("frames/#.jpg", "boxes/#.txt"),
        ("raw/images/#.jpg", "yolo/labels/#.txt"),
        ("images/#.jpg", "labels/#.jpg.txt"),
        ("images/#.jpg", "labels/0a1b2c3d-#.txt"),
        ("s#/frames/1.jpg", "s#/labels/1.txt"),
        ("frames/s#/1.jpg", "boxes/s#/1.txt"),
        ("images/s#/1.jpg", "labels_v2/s#/1.txt"),
        ("images/s#/1.jpg", "labels/s#_1.txt"),
    ],
)
def test_labels_in_folders_of_other_names(read, image, label):
    files = {image.replace("#", str(n)): "grey" for n in (1, 2)}
    found = read(files | {label.replace("#", str(n)): ROW * n for n in (1, 2)} | NAMES)
    assert (found.boxes(), found.kinds) == ([CAR, CAR * 2], [])


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        (["images/A/1", "images/B/2"], ["labels/B/1", "labels/B/2"]),
        (["images/A/1", "images/A/2"], ["labels/B/1", "labels/A/2"]),
        (["images/A/1", "images/C/2"], ["labels/B/1", "labels/C/2"]),
        (["A/1", "B/2"], ["B/1", "B/2"]),
        (["s1/images/1", "s3/images/2"], ["s2/labels/1", "s3/labels/2"]),
        (["images/train/1", "images/val/2"], ["labels/val/1", "labels/val/2"]),
    ],
)
def test_a_label_without_its_image_lands_on_no_other(read, images, labels):
    files = {f"{name}.jpg": "grey" for name in images} | {f"{name}.txt": ROW for name in labels}
    found = read(files | NAMES)
    assert (found.boxes(), found.errors) == ([[], CAR], ["orphan-label"])


@pytest.mark.parametrize(
    "documents",
    [
        {"train.json": ["train/1.jpg", "train/2.jpg"], "val.json": ["val/1.jpg", "val/2.jpg"]},
        {"train.json": ["1.jpg", "2.jpg"], "val.json": ["1.jpg", "2.jpg"]},
        {"train.json": ["2.jpg"], "val.json": ["1.jpg", "2.jpg"]},
        {"train/a.json": ["1.jpg", "2.jpg"], "val/a.json": ["1.jpg", "2.jpg"]},
        {"all.json": ["train/2.jpg", "val/1.jpg", "val/2.jpg"]},
    ],
)
@pytest.mark.parametrize(("first", "second"), [("train", "val"), ("north", "south")])
def test_a_coco_image_that_is_missing_is_not_taken_from_elsewhere(read, documents, first, second):
    def named(text):
        return text.replace("train", first).replace("val", second)

    files = {named(name): "grey" for name in ("train/1.jpg", "train/2.jpg", "val/2.jpg")}
    found = read(files | {named(k): coco(*map(named, names)) for k, names in documents.items()})
    assert found.errors == ["missing-image"]
    assert len(found.files) == sum(map(len, documents.values())) - 1


@pytest.mark.parametrize("written", ["C:\\old\\{}", "/old/pictures/{}", "{}", "./a/{}"])
def test_coco_names_from_another_machine(read, written):
    found = read(
        {
            "a/1.jpg": "grey",
            "a/2.jpg": "grey",
            "x.json": coco(*map(written.format, ("1.jpg", "2.jpg"))),
        }
    )
    assert (found.boxes(), found.kinds) == ([CAR] * 2, [])


def test_a_coco_file_names_the_split_of_images_in_any_folder(read):
    files = {"train/1.jpg": "grey", "train/2.jpg": "grey"}
    found = read(files | {"train.json": coco("1.jpg"), "val.json": coco("2.jpg")})
    assert stems(found) == ["train/1", "val/2"]


@pytest.mark.parametrize("pattern", ["s{}/frame.jpg", "s{}/img1/frame.jpg"])
@pytest.mark.parametrize("documents", ["instances.json", "s{}/a.json", "annotations/s{}.json"])
def test_many_coco_images_with_one_name(read, pattern, documents):
    names = [pattern.format(number) for number in range(20)]
    files = {documents.format(number): coco("frame.jpg") for number in range(20)}
    files = files if len(files) > 1 else {documents: coco(*names)}
    found = read(files | dict.fromkeys(names, "grey"))
    assert (len(found.files), found.kinds) == (20, [])
    for entry in found.dataset.entries if len(files) > 1 else ():
        assert entry.stem.split("_")[0].replace("-", "") in entry.pictures["ir"].labels.file


VOC = {
    f"{folder}/{name}/1.{suffix}": content
    for name in ("day", "night")
    for folder, suffix, content in (("JPEGImages", "jpg", "grey"), ("Annotations", "xml", XML))
}


def test_voc_lists_keep_their_folders(read):
    found = read(VOC | {"ImageSets/Main/train.txt": "day/1", "ImageSets/Main/val.txt": "night\\1"})
    assert found.files == [{"ir": "JPEGImages/day/1.jpg"}, {"ir": "JPEGImages/night/1.jpg"}]
    assert found.splits == ["train", "val"]


def test_a_listed_name_that_fits_two_images_is_an_error(read):
    found = read(VOC | {"ImageSets/Main/train.txt": "day/1", "ImageSets/Main/val.txt": "1"})
    assert "1 fits several files" in found.messages


def test_each_voc_year_has_its_own_lists(read):
    files = {}
    for year, split in (("VOC2007", "test"), ("VOC2012", "train")):
        files |= {f"{year}/JPEGImages/1.jpg": "grey", f"{year}/Annotations/1.xml": XML}
        files[f"{year}/ImageSets/Main/{split}.txt"] = "1"
    found = read(files)
    assert (found.splits, found.files[0]["ir"][:7]) == (["train", "test"], "VOC2012")


DARKNET = {
    f"{stem}.{suffix}": content
    for stem in "abc"
    for suffix, content in (("jpg", "grey"), ("txt", ROW))
}
DARKNET |= {"x.names": "car", "train.txt": "data/a.jpg", "test.txt": "data/b.jpg"}
DARKNET["train2.txt"] = "data/a.jpg\ndata/c.jpg"


def test_further_darknet_lists_can_be_chosen(read):
    found = read(DARKNET)
    assert (stems(found), found.errors) == (["train/a", "test/b"], [])
    assert "train2.txt: is a list" in found.messages
    assert stems(read({}, lists=["train2.txt", "test.txt"])) == ["train/a", "train/c", "test/b"]
    assert stems(read({}, "train2.txt")) == ["train/a", "train/c"]
    found = read({"obj.data": "train = data/train2.txt\nvalid = data/test.txt\n"})
    assert stems(found) == ["train/a", "train/c", "val/b"]


def test_lists_whose_folds_overlap_are_not_mixed(read):
    files = {f"{stem}.jpg": "grey" for stem in "ab"}
    files |= {
        "train_fold1.txt": "a",
        "val_fold1.txt": "b",
        "train_fold2.txt": "b",
        "val_fold2.txt": "a",
    }
    with pytest.raises(SynthError, match="--lists"):
        read(files)
    assert stems(read({}, lists="*_fold2.txt")) == ["train/b", "val/a"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,80,64,car,1,2,3,4"),
        ("_annotations.txt", "a.jpg 1,2,30,40,0"),
        ("via_project.json", {"a.jpg1": {"regions": [{"shape_attributes": {"x": 1}}]}}),
        ("createml.json", [{"image": "a.jpg", "annotations": [{"coordinates": {"x": 1}}]}]),
        ("ann/a.jpg.json", {"objects": [{"points": {"exterior": [[1, 2], [3, 4]]}}]}),
        ("IR_label.json", {"exist": [1], "gt_rect": [[1, 2, 3, 4]]}),
        ("a.xml", "<frame><target><box left='1' top='2'/></target></frame>"),
        ("a.txt", "car 10 20 30 40"),
        ("groundtruth.txt", "10,20,30,40\n"),
        ("annotations.xml", ""),
        ("ground_truth.mat", b"MATLAB"),
        ("labels/other.txt", ROW),
        ("Annotations/other.xml", XML),
    ],
)
def test_an_export_fails_on_labels_that_it_cannot_read(source, tmp_path, name, content):
    root = source({"a.jpg": "grey", name: content})
    with pytest.raises(SynthError, match=os.path.basename(os.path.dirname(name)) or name):
        export_dataset(root, tmp_path / "out")
    assert export_dataset(open_dataset(root, labels="none"), tmp_path / "plain")["frames"] == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "A car on a road, seen from 60 m."),
        ("a.json", {"altitude": 60, "exposure": [1, 2]}),
        ("a.jpg.aux.xml", "<PAMDataset><Metadata/></PAMDataset>"),
        ("flight_log.csv", "time,lat,lon,height\n1,2,3,4"),
        ("calibration.txt", "1 0 0 0\n0 1 0 0"),
        ("notes.json", {"categories": [{"id": 0, "name": "car"}], "info": {}}),
        ("README.txt", "1 2 3 4 5"),
    ],
)
def test_other_files_are_not_taken_for_labels(read, name, content):
    found = read({"a.jpg": "grey", name: content})
    assert (found.dataset.format, found.errors) == ("images", [])


def test_labels_in_a_second_format_are_not_lost(read):
    found = read({"a.jpg": "grey", "a.xml": XML, "a.txt": ROW * 2} | NAMES)
    assert (found.boxes(), found.kinds) == ([CAR], ["unused-labels"])
    assert read({}, labels="*.txt").boxes() == [CAR * 2]
    assert read({"b.jpg": "grey", "b.txt": ROW}).errors == ["unread-labels"]


@pytest.mark.parametrize("other", [{"val/a.txt": ROW}, {"annotations/val.json": coco("a.jpg")}])
def test_a_split_in_another_format_is_not_background(read, other):
    found = read({"train/a.jpg": "grey", "train/a.xml": XML, "val/a.jpg": "grey"} | other)
    assert found.errors == ["unread-labels"]
    with pytest.raises(SynthError, match="boxes would be lost"):
        found.dataset.require_labels()


def test_two_folders_of_labels_need_a_choice(read):
    files = {"images/a.jpg": "grey", "images/b.jpg": "grey", "new/a.txt": ROW, "old/a.txt": ""}
    with pytest.raises(SynthError, match="Choose a folder with --labels"):
        read(files | NAMES | {"new/b.txt": ""})
    assert read({}, labels="new").boxes() == [CAR, []]


@pytest.mark.parametrize("link", ["images/gone.jpg", "labels/b.txt", "images/loop"])
def test_skip_bad_passes_a_dangling_link(source, tmp_path, link):
    root = source(yolo("a") | NAMES | {"images/b.jpg": "grey"})
    (root / link).symlink_to("loop")
    report = export_dataset(root, tmp_path / "out", skip_bad=True)
    assert (report["boxes"], len(report["skipped"])) == ({"car": 1}, int("." in link))


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_missing_no_label_lands_on_another_image(read, seed):
    chance = random.Random(seed)
    labels = chance.choice(["labels/{}/{}/{}.txt", "images/{}/{}/{}.txt", "labels_v2/{}/{}/{}.txt"])
    files, width_of = dict(NAMES), {}
    for width_px, parts in enumerate(product(("train", "val"), ("north", "s1", "s2"), "123"), 2):
        image = "images/{}/{}/{}.jpg".format(*parts)
        if chance.random() < 0.6:
            files[image] = "grey"
        if chance.random() < 0.6:
            files[labels.format(*parts)] = f"0 0.5 0.5 {width_px / 80} 0.5"
            width_of[image] = [width_px]
    found = read(files)
    widths = [[round(row[3] - row[1]) for row in rows] for rows in found.boxes()]
    assert widths == [width_of.get(each["ir"], []) for each in found.files]
    assert width_of.keys() & files.keys() <= {each["ir"] for each in found.files}
