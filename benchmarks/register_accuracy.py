"""How well `synth register` finds rendered rigs, whose true mapping is known, and when it refuses.

    python -m benchmarks.register_accuracy [--envs a,b] [--seeds 2] [--frames 6] [--rig mavic3t]

Pairs are saved as plain JPEG files with no record or tag. Errors are medians over the thermal
picture, in its pixels, and then over the pairs. Each run takes about 10 CPU seconds.
"""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from synth import iter_frames, open_dataset, register_pairs
from synth.core.files import write_atomic
from synth.core.text import table
from synth.datasets.pixels.images import encode_image
from synth.register.align import find_alignment
from synth.register.edges import PicturePair
from synth.register.registered import RegisteredDataset
from synth.register.run import CannotRegister
from synth.register.stored import Registration
from synth.register.warp import distance_px, parse_mapping

WRONG_SHARE = 0.3  # as if the tags claimed a thermal view half as wide as it is
Pair = tuple[np.ndarray, np.ndarray]


def attempt(folder: Path, pairs: Iterable[Pair]) -> Registration | None:
    for number, pair in enumerate(pairs):
        for name, image in zip(("rgb", "ir"), pair, strict=True):
            write_atomic(folder / f"src/{name}/{number:03}.jpg", encode_image(image).content)
    try:
        return register_pairs(folder / "src", folder / "out")
    except CannotRegister:
        return None


def measure(args: argparse.Namespace, env: str, seed: int, folder: Path) -> tuple[list[str], list]:
    settings = {"rig": args.rig, "frames_per_scene": 3}
    frames = list(
        iter_frames(env, frames=args.frames, time=args.time, seed=seed, overrides=settings)
    )
    pairs = [(frame.views["rgb"].image, frame.views["ir"].image) for frame in frames]
    truths = [parse_mapping(frame.meta["mapping"]) for frame in frames]
    if not (result := attempt(folder, pairs)):
        return [f"{env} {seed}", "refused", *[""] * 5], pairs
    rig, moved = result.rigs[0], RegisteredDataset.of(open_dataset(folder / "src"), result)
    applied = [distance_px(t, moved.mapping(n) or rig.mapping) for n, t in enumerate(truths)]
    alone = [distance_px(truth, rig.mapping) for truth in truths]
    misled = find_alignment(PicturePair(*pairs[0]), share=WRONG_SHARE)
    figures = np.median(applied), max(applied), np.median(alone), rig.spread_px
    return [
        f"{env} {seed}",
        f"{rig.pairs_matched}/{rig.pairs_tried}",
        *(f"{figure:.2f}" for figure in figures),
        f"{distance_px(truths[0], misled.mapping):.2f}" if misled else "no match",
    ], pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--envs", default="city,campus,farmland,savanna,wilderness,street")
    parser.add_argument("--rig", default="mavic3t")
    parser.add_argument("--time", default="day")
    for name, default in {"seeds": 2, "first-seed": 100, "frames": 6}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    header = ["run", "matched", "as applied", "worst pair", "rig alone", "stated spread"]
    rows, firsts = [[*header, "wrong guess"]], []
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        runs = [env for env in args.envs.split(",") for _ in range(args.seeds)]
        for seed, env in enumerate(runs, args.first_seed):
            row, pairs = measure(args, env, seed, root / str(seed))
            rows.append(row)
            firsts.append(pairs[0])
        print(table(rows))
        rng = np.random.default_rng(0)

        def grain(image: np.ndarray, level: float) -> np.ndarray:
            return rng.poisson(level, image.shape).astype(np.uint8)

        hopeless = {
            "black night": [(grain(rgb, 3), ir) for rgb, ir in firsts[:4]],
            "featureless": [(grain(rgb, 80), grain(ir, 80)) for rgb, ir in firsts[:4]],
            "unrelated": [(firsts[n - 1][0], firsts[n][1]) for n in range(1, len(firsts))],
        }
        for name, pairs in hopeless.items():
            if pairs:
                verdict = "ACCEPTED" if attempt(root / name, pairs) else "refused"
                print(f"{name}, {len(pairs)} pairs: {verdict}")


if __name__ == "__main__":
    main()
