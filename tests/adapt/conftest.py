import cv2
import pytest

import synth

SMALL = {"size": "256x192", "val_fraction": 0, "frames_per_scene": 4}


@pytest.fixture(scope="session")
def write_footage():
    """Rendered frames as plain pictures, of which the first few get YOLO labels."""

    def write(root, env, frames, labelled=0, **overrides):
        config = synth.load_config(env, SMALL | overrides)
        for kind in ("images", "labels")[: 1 + bool(labelled)]:
            (root / kind).mkdir(parents=True)
        for number, frame in enumerate(
            synth.iter_frames(config, frames=frames, modality="ir", seed=9)
        ):
            cv2.imwrite(str(root / "images" / f"{number:03}.png"), frame.ir.image)
            if number < labelled:
                boxes, size_px = frame.ir.boxes.targets, frame.ir.size_px * 2
                rows = zip(boxes.class_id, boxes.xyxy / size_px, strict=True)
                text = "".join(
                    f"{n} {(a + c) / 2} {(b + d) / 2} {c - a} {d - b}\n" for n, (a, b, c, d) in rows
                )
                (root / "labels" / f"{number:03}.txt").write_text(text)
        if labelled:
            (root / "classes.txt").write_text("\n".join(config.classes))
        return root

    return write


@pytest.fixture(scope="session")
def drones(tmp_path_factory, write_footage):
    overrides = {"flyers.drone_span_px": [12, 24], "flyers.mix": "drone"}
    return write_footage(tmp_path_factory.mktemp("drones"), "sky", 8, **overrides)
