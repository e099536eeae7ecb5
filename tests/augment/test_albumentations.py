import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from pytest import approx

from augment import Distorter, Recipe

adapter = pytest.importorskip("augment.albumentations")
A, Distort, Restore = adapter.A, adapter.Distort, adapter.Restore
GREY = np.full((64, 80), 128, np.uint8)


def compose(*transforms, **options):
    return A.Compose(
        list(transforms),
        bbox_params=A.BboxParams("pascal_voc", label_fields=["labels"]),
        additional_targets={"ir": "image"},
        is_check_shapes=False,
        seed=0,
        **options,
    )


def extent(mask):
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.array([x, y, x + width, y + height])


def test_boxes_masks_keypoints_and_a_smaller_ir_target_move_together():
    rgb, ir = np.zeros((512, 640, 3), np.uint8), np.full((256, 320), 7000, np.uint16)
    rgb[200:260, 100:180], ir[100:130, 50:90] = 255, 8000
    pipeline = compose(
        A.HorizontalFlip(),
        Distort(["jitter:5", "gaussian_noise:1"]),
        keypoint_params=A.KeypointParams("xy"),
    )
    for _ in range(10):
        out = pipeline(
            image=rgb,
            ir=ir,
            mask=rgb[..., 0].astype(np.int32),
            bboxes=[[100, 200, 180, 260]],
            labels=["car"],
            keypoints=[(139.5, 229.5)],
        )
        box = np.array(out["bboxes"][0])
        assert extent(out["image"][..., 0] > 128) == approx(box, abs=1.5)
        assert extent(out["mask"]) == approx(box, abs=1.5)
        assert extent(out["ir"] > 7500) == approx(box / 2, abs=1.5)
        assert out["keypoints"][0] == approx((box[:2] + box[2:]) / 2 - 0.5, abs=0.01)
        assert out["ir"].dtype == np.uint16 and out["labels"] == ["car"]


def test_labels_leave_with_their_boxes():
    pipeline = compose(Distort("jitter:5"))
    boxes = [[0, 30, 2, 32], [30, 20, 50, 40]]
    seen = {tuple(pipeline(image=GREY, bboxes=boxes, labels=[*"ab"])["labels"]) for _ in range(30)}
    assert seen == {("a", "b"), ("b",)}
    assert len(pipeline(image=GREY, bboxes=[], labels=[])["bboxes"]) == 0


def test_each_target_has_its_own_noise_and_role():
    def run(transform):
        return compose(transform)(image=GREY, ir=GREY, bboxes=[[9, 9, 30, 30]], labels=[0])

    noisy = run(Distort("gaussian_noise:3"))
    assert abs(np.corrcoef(noisy["image"].flat, noisy["ir"].flat)[0, 1]) < 0.06
    dark = run(Distort("low_light:3"))
    assert dark["image"].mean() < 60 and (dark["ir"] == 128).all()
    thermal_only = run(Distort("jitter:5, speckle:3", modality="ir"))
    assert (thermal_only["image"] == 128).all() and thermal_only["ir"].std() > 10
    assert thermal_only["bboxes"][0] == approx([9, 9, 30, 30])


def test_seeding_serialising_and_replaying(scene):
    first = A.Compose([Distort("vipcup", stack=3), Restore()], seed=5)
    second = A.from_dict(A.to_dict(first))
    for pipeline in (first, second):
        pipeline.set_random_seed(1)
    assert np.array_equal(first(image=scene)["image"], second(image=scene)["image"])
    out = A.ReplayCompose([Distort("vipcup", stack=7)])(image=scene)
    assert np.array_equal(A.ReplayCompose.replay(out["replay"], image=scene)["image"], out["image"])


def test_importing_does_not_look_for_updates():
    code = (
        "import urllib.request\n"
        "def refuse(*arguments): raise SystemExit('went online')\n"
        "urllib.request.build_opener = refuse\n"
        "import sys; sys.modules['albumentations.pytorch'] = None\n"  # spares loading torch
        "import augment.albumentations"
    )
    environment = {k: v for k, v in os.environ.items() if k != "NO_ALBUMENTATIONS_UPDATE"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


class Noisy:
    """Four items, each distorted in three ways."""

    def __init__(self):
        self.pipeline = A.Compose([Distort("gaussian_noise:5")], seed=0)
        self.distorter = Distorter(Recipe.only("gaussian_noise:5"), 0)

    def __len__(self):
        return 4

    def __getitem__(self, index):
        images = (
            self.pipeline(image=GREY)["image"],
            self.distorter(GREY).rgb.image,
            self.distorter(GREY, index=index).rgb.image,
        )
        return [image.tobytes() for image in images]


@pytest.mark.filterwarnings("ignore:.*fork|This DataLoader")
@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_dataloader_draws_anew_in_every_worker_and_epoch():
    data = pytest.importorskip("torch.utils.data")
    dataset = Noisy()
    in_process = [dataset[index][2] for index in range(4)]
    loader = data.DataLoader(dataset, None, num_workers=2, multiprocessing_context="fork")
    composed, unkeyed, keyed = zip(*loader, *loader, strict=True)
    assert len(set(composed)) == len(set(unkeyed)) == 8
    assert list(keyed) == 2 * in_process
