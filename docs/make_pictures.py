"""Draw the manual's pictures into docs/images: python docs/make_pictures.py [--real DATA_SET]

The README's picture needs `--real`, whose frames must be free to publish.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import synth
from synth.backends.embedded import EmbeddedFrames
from synth.config.environments import list_environments
from synth.core.files import write_atomic
from synth.datasets.inspection.sheets import draw_boxes, picture_rows, spread
from synth.datasets.pixels.images import encode_image
from synth.detect.inputs import resize
from synth.jobs.distort import distort_frame, make_recipe
from synth.jobs.restore import restore_frame
from synth.translate.frame import FrameTranslator

IMAGES = Path(__file__).parent / "images"
TILE_PX = 400, 320
CHOICES = 8


def save(name: str, rows: dict[str, list[np.ndarray]]) -> None:
    tiles = {heading: [resize(each, TILE_PX) for each in row] for heading, row in rows.items()}
    write_atomic(IMAGES / f"{name}.jpg", encode_image(picture_rows(tiles), quality=82).content)


def clear_frames(env: str, count: int = 1, seed: int = 0, **overrides: object) -> list[synth.Frame]:
    """Of a few frames, those whose labelled objects show best at the size of a tile."""

    def merit(frame: synth.Frame) -> float:
        view = frame.views["ir"]
        shares = np.sort(view.boxes.targets.size_px.max(1))[-4:] / view.size_px[0]
        return shares.clip(0, 0.08).sum() * view.image.std()

    frames = EmbeddedFrames(synth.load_config(env, {"frames_per_scene": 1} | overrides), seed)
    return sorted(map(frames.frame, range(CHOICES + count)), key=merit)[-count:]


def day_and_night(env: str, seed: int) -> list[np.ndarray]:
    frames = (clear_frames(env, 1, 2 * seed + n, time=t)[0] for n, t in enumerate(("day", "night")))
    return [view.image for frame in frames for view in frame.views.values()]


def detected(frames: list[synth.Frame]) -> list[np.ndarray]:
    detector = synth.load_detector("thermal", confidence=0.4)
    return [draw_boxes(f.views["ir"].image, detector(f)) for f in frames]


def guides() -> None:
    near = {"modality": "ir", "time": "night", "camera.object_px": [20, 45]}
    save(
        "search-and-rescue",
        {"wilderness": detected(clear_frames("wilderness", 3, **near, **{"world.animals": 0}))},
    )
    herds = clear_frames("savanna", 2, **near)
    herds += clear_frames("farmland", classes=["animal"], **near)
    save("wildlife-count", {"savanna and farmland": detected(herds)})
    poles = {"modality": "ir", "camera.mount": "pole"}
    save("security-camera", {"street": detected(clear_frames("street", 3, **poles))})

    (clean,) = clear_frames("sky", time="day", **{"climate.weather": "clear"})
    distorted = distort_frame(clean, make_recipe(only=["gaussian_noise:3", "salt_pepper:2"]), 0, 0)
    stages = clean, distorted, restore_frame(distorted)
    heading = "{}: clean, distorted and restored"
    save("vip-cup", {heading.format(n): [f.views[n].image for f in stages] for n in clean.views})

    from cyclegan.translator import Translator

    config = synth.load_config("campus", {"time": "day", "frames_per_scene": 1})
    (frame,) = clear_frames("campus", time="day")
    translate = FrameTranslator(Translator.load(), config.classes, sensor=config.thermal.sensor)
    flat = EmbeddedFrames(synth.load_config(config, {"thermal.model": "flat"}), 0)
    thermal = translate(0, replace(frame, ir=None))[0], flat.frame(frame.meta["index"]), frame
    pictures = [frame.views["rgb"].image, *(each.views["ir"].image for each in thermal)]
    save("three-papers", {"RGB, translated, flat and rendered thermal": pictures})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=Path, help="real thermal frames for the README")
    real = parser.parse_args().real
    names = [name for name, each in list_environments().items() if each.backend == "embedded"]
    rows = {name: day_and_night(name, seed) for seed, name in enumerate(names)}
    save("gallery", rows)
    guides()
    if real:
        frames = synth.open_dataset(real, "ir").select("train")
        shown = {
            f"Rendered: {name}, by day and by night": rows[name] for name in ("campus", "street")
        }
        shown["Real"] = [frames.image(index, "ir") for index in spread(len(frames), 6)[1:-1]]
        save("rendered_and_real", shown)


if __name__ == "__main__":
    main()
