import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cyclegan.errors import TranslatorError
from cyclegan.levels import Window, is_too_dark
from cyclegan.masks import box_window, kind_of, masks_from_boxes
from cyclegan.signatures import add_signatures

KINDS = ["car", "person"]


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def ramp(shape):
    return np.tile(np.linspace(0.25, 0.75, shape[1], dtype=np.float32), (shape[0], 1))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("Pedestrian", "person"),
        ("people", "person"),
        ("freight_car", "heavy"),
        ("Cars", "car"),
        ("bus", "heavy"),
        ("bicycle", None),
        ("carpet", None),
    ],
)
def test_class_names_choose_the_signature(name, kind):
    assert kind_of(name) == kind


@pytest.mark.parametrize("heading", [0, 25, 45, 110, 150])
def test_a_car_is_cut_out_at_any_heading(heading):
    truth = np.zeros((90, 90), np.uint8)
    cv2.fillPoly(truth, [cv2.boxPoints(((45, 45), (50, 22), heading)).astype(np.int32)], 1)
    image = np.where(truth[..., None], (90, 90, 130), 100).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(truth)
    box = np.array([[left, top, left + width, top + height]], float)
    assert iou(masks_from_boxes(image, box, ["car"]) == 1, truth > 0) > 0.85


def test_each_of_a_crowd_of_8_px_people_gets_its_own_mask():
    image, truth = np.full((24, 40, 3), 120, np.uint8), np.zeros((24, 40), int)
    boxes = []
    for row, colour in enumerate([(200, 40, 40), (30, 30, 30), (40, 60, 200), (230, 230, 220)]):
        left, top = 8 + 4 * row, 6 + 2 * (row % 2)
        image[top : top + 8, left : left + 3] = colour
        truth[top : top + 8, left : left + 3] = row + 1
        boxes.append([left - 1, top - 1, left + 4, top + 9])
    labels = masks_from_boxes(image, np.array(boxes, float), ["person"] * 4)
    assert min(iou(labels == row, truth == row) for row in range(1, 5)) > 0.6


@settings(max_examples=60)
@given(st.lists(st.floats(-30, 130), min_size=4, max_size=4), st.sampled_from(KINDS))
def test_any_box_gives_a_mask_within_it_and_a_finite_picture(make_street, corners, kind):
    image, _ = make_street(0)
    box = np.sort(np.reshape(corners, (2, 2)), 0).reshape(1, 4)
    labels = masks_from_boxes(image, box, [kind])
    assert labels[box_window(box[0], labels.shape)].sum() == labels.sum()
    rng = np.random.default_rng(0)
    out = add_signatures(ramp(labels.shape), image, labels, box, [kind], rng, night=False)
    assert out.min() >= 0 and out.max() <= 1


def test_signatures_are_local_varied_and_physically_signed(make_street):
    image, xyxy = make_street(0)
    labels, thermal = masks_from_boxes(image, xyxy, KINDS), ramp(image.shape[:2])

    def changes(night):
        return np.array(
            [
                add_signatures(thermal, image, labels, xyxy, KINDS, np.random.default_rng(n), night)
                - thermal
                for n in range(40)
            ]
        )

    by_night, by_day = changes(True), changes(False)
    assert np.array_equal(thermal, ramp(image.shape[:2]))
    assert not by_night[:, 40:, :55].any()
    assert (by_night[:, labels == 2].mean(1) > 0.05).mean() > 0.8
    assert (by_night[:, labels == 1].mean(1) < 0).mean() > 0.7
    assert by_day[:, labels == 1].mean(1).std() > 0.08
    just_outside = (cv2.dilate(np.uint8(labels == 2), np.ones((3, 3))) > 0) & (labels == 0)
    assert 0 < by_night[:, just_outside].mean() < by_night[:, labels == 2].mean() / 2


def test_signatures_shrink_with_a_raw_frame_s_contrast(make_street):
    image, xyxy = make_street(0)
    labels, thermal = masks_from_boxes(image, xyxy, KINDS), 0.5 + ramp(image.shape[:2]) / 20
    out = add_signatures(thermal, image, labels, xyxy, KINDS, np.random.default_rng(0), True)
    assert 0.005 < abs(out - thermal).max() < 0.08


def test_a_16_bit_window_keeps_every_count():
    image = np.random.default_rng(0).integers(7000, 9000, (50, 50)).astype(np.uint16)
    window = Window.fit([image])
    assert np.array_equal(window.from_unit(window.to_unit(image)), image)
    with pytest.raises(TranslatorError, match="mix uint16 and uint8"):
        Window.fit([image, image.astype(np.uint8)])


def test_street_lamps_do_not_make_a_dark_frame_light(make_street):
    image, _ = make_street(0)
    night = image // 8
    night[:15] = 255
    assert is_too_dark(night) and not is_too_dark(image // 2)
