"""Time the shipped translator against an eager ResNet-9 on 640x512 frames.

    python benchmarks/cyclegan_speed.py [--device cpu|cuda|mps]

Ours includes masks from boxes, signatures, variation and noise, for 10 cars and 10 people, and uses
one thread. ResNet-9 is the bare forward pass of pytorch-CycleGAN-and-pix2pix, on every core.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

import synth
from cyclegan.networks import ResnetGenerator
from cyclegan.translator import Translator
from synth.translate.frame import FrameTranslator

CLASSES = ["car", "person"]
COMMAND_FRAMES = 120


def made_up_frame(width: int, height: int) -> synth.Frame:
    rng = np.random.default_rng(0)
    image = cv2.resize(
        rng.integers(0, 256, (height // 8, width // 8, 3), np.uint8), (width, height)
    )
    class_id = np.repeat([0, 1], 10)
    corner = rng.uniform(0, [width - 70, height - 40], (20, 2))
    xyxy = np.c_[corner, corner + np.array([[70, 36], [10, 20]])[class_id]]
    return synth.Frame("frame", "train", synth.View(image, synth.Boxes(xyxy, class_id)))


def median_s(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def command_s(frame: synth.Frame, count: int, device: str) -> float:
    """The whole command, from start-up to the last file."""
    view = frame.rgb
    boxes, size_px = view.boxes, np.tile(view.size_px, 2)
    rows = np.c_[boxes.xyxy[:, :2] + boxes.size_px / 2, boxes.size_px] / size_px
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")
        for kind in ("images", "labels"):
            (source / kind).mkdir(parents=True)
        (source / "data.yaml").write_text(f"train: images\nnames: {CLASSES}\n")
        for number in range(count):
            cv2.imwrite(str(source / f"images/{number}.jpg"), view.image)
            np.savetxt(source / f"labels/{number}.txt", np.c_[boxes.class_id, rows], "%g")
        command = [sys.executable, "-m", "synth", "cyclegan", "translate", str(source)]
        started = time.perf_counter()
        subprocess.run(
            [*command, "--out", f"{folder}/out", "--device", device],
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    frame, large = made_up_frame(640, 512), made_up_frame(4000, 3000)
    ours = FrameTranslator(
        replace(Translator.load(device="cpu"), device=device, threads=1), CLASSES
    )
    resnet, picture = ResnetGenerator(3, 3).to(device).eval(), torch.rand(1, 3, 512, 640)
    with torch.inference_mode():
        resnet_s = median_s(lambda: resnet(picture.to(device)).cpu(), 2)
    rows = {
        f"eager ResNet-9, {torch.get_num_threads()} threads": resnet_s,
        "ours with signatures, 1 thread": median_s(lambda: ours(0, frame), 15),
        "our generator alone, every thread": median_s(lambda: ours.translator(frame.rgb.image), 15),
        f"the command, {COMMAND_FRAMES} frames": command_s(frame, COMMAND_FRAMES, device)
        / COMMAND_FRAMES,
    }
    print(f"{'640x512 on ' + device:36}{'ms a frame':>12}{'speed-up':>10}")
    for name, seconds in rows.items():
        print(f"{name:36}{1000 * seconds:12.1f}{resnet_s / seconds:10.1f}")
    print(f"{'the command, one 4000x3000 frame':36}{1000 * command_s(large, 1, device):12.1f}")


if __name__ == "__main__":
    main()
