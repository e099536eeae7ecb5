"""Wrote `files/`. Run it with release 0.1.0 installed, and never with a later one.

A detector is too large to keep, so its layout is kept and `write_detector` fills it with numbers.
"""

import gzip
import json
import os
import shutil
import tempfile
import zlib
from pathlib import Path

import numpy as np
import safetensors.numpy

import synth

HERE = Path(__file__).resolve().parent
CLOSE = {"camera.altitude_m": [20, 30], "frames_per_scene": 1}


def described(frame):
    """What the release itself read back. `test_released.py` uses this too."""
    found = {"stem": frame.stem, "split": frame.split, "meta": frame.meta}
    for name, view in frame.views.items():
        found[name] = {
            "shape": list(view.image.shape),
            "mean": round(float(view.image.mean()), 1),
            "mask": None if view.mask is None else int(view.mask.sum()),
            "boxes": view.boxes.xyxy.round(3).tolist(),
            **{
                key: getattr(view.boxes, key).tolist()
                for key in ("class_id", "ignore", "instance_id")
            },
        }
    for name in ("depth_m", "temperature_k"):
        values = getattr(frame, name)
        found[name] = None if values is None else round(float(np.median(values)), 2)
    return found


def layout_of(folder):
    """Each file's text, or its notes and its tensors: the small ones whole, the others' shapes."""
    layout = {}
    for file in sorted(folder.rglob("*.*")):
        name = file.relative_to(folder).as_posix()
        if file.suffix == ".json":
            layout[name] = file.read_text()
            continue
        with safetensors.safe_open(file, "np") as stored:
            tensors = {
                key: [
                    value.dtype.name,
                    value.shape,
                    value.tolist() if is_kept(key, value) else None,
                ]
                for key, value in safetensors.numpy.load_file(file).items()
            }
            layout[name] = {"notes": stored.metadata(), "tensors": tensors}
    return layout


def is_kept(name, value):
    return value.dtype.kind != "f" or value.size <= 16 or name == "trained_on"


def write_detector(layout, folder):
    def filled(name, dtype, shape, values):
        if values is None:
            noise = np.random.RandomState(zlib.crc32(name.encode())).random_sample(shape) - 0.5
            values = noise * 4 / np.sqrt(np.prod(shape[1:])) if len(shape) > 1 else noise / 5
            values += len(shape) == 1 and name.endswith(("running_var", "weight"))
        return np.array(values, dtype).reshape(shape)

    for name, content in layout.items():
        (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            file.write_text(content)
        else:
            tensors = {key: filled(key, *each) for key, each in content["tensors"].items()}
            safetensors.numpy.save_file(tensors, file, content["notes"])
    return folder


def main():
    import torch

    from cyclegan.levels import Window
    from cyclegan.networks import ResnetGenerator
    from cyclegan.translator import Translator

    shutil.rmtree(HERE / "files", ignore_errors=True)
    (HERE / "files").mkdir()
    os.chdir(HERE / "files")
    maps = {f"output.{name}": True for name in ("masks", "depth", "temperature")}
    synth.render_dataset("city", "pairs", frames=2, size="96x64", overrides=CLOSE | maps, workers=1)
    clip = {"clip.frames": 3, "camera.altitude_m": [20, 30]}
    synth.render_dataset("city", "clip", frames=3, size="64x64", overrides=clip, workers=1)
    for name in ("pairs", "clip"):
        Path(name, "preview.jpg").unlink()  # larger than all the rest
    expected = {name: list(map(described, synth.open_dataset(name))) for name in ("pairs", "clip")}
    frame = synth.open_dataset("pairs")[0]

    torch.manual_seed(0)
    shape = {"inputs": 3, "outputs": 1, "width": 4, "blocks": 1}
    window = Window(7000, 8000, "uint16")
    translator = Translator(ResnetGenerator(**shape), {"name": "resnet9", **shape}, window)
    Path("translator.safetensors").write_bytes(translator.to_bytes())
    thermal = Translator.load("translator.safetensors", "cpu")(frame.rgb.image)
    expected["translator"] = thermal[::16, ::16].tolist()

    layouts = {}
    for model in ("yolov8n", "egd", "vifm", "ian"):
        with tempfile.TemporaryDirectory() as folder:
            options = {"overrides": {"width": 0.01, "crop": 64}, "epochs": 1, "batch": 2}
            synth.train_detector("clip", folder, model=model, image_size=96, workers=1, **options)
            layouts[model] = layout_of(Path(folder))
            write_detector(layouts[model], Path(folder))
            found = synth.load_detector(folder, "cpu", confidence=1e-4)(frame)
        expected[model] = np.c_[found.xyxy, found.score, found.class_id][:3].round(7).tolist()
    Path("detectors.json.gz").write_bytes(gzip.compress(json.dumps(layouts).encode(), mtime=0))
    Path("expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
