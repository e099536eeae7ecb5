"""Write the same views as three data sets, to measure what is lost by going through AirSim.

    python benchmarks/airsim_gap.py --frames 1000 --out out/gap

`embedded` is what `synth render` writes. For `airsim` and `flat`, the tests' stand-in serves those
scenes as a level, and sends only pictures, depth, normals, ids, names and poses. Train one detector
on each, and score all three on real frames. `side_by_side.png` shows the first few.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from airsim_envs.aiming import ShotRequest
from synth.backends.airsim.fit import ready_shooter
from synth.backends.airsim.frames import develop
from synth.backends.airsim.setup import open_session
from synth.backends.studio import Studio
from synth.config.environments import load_config
from synth.config.render import RenderConfig
from synth.core.frame import Frame
from synth.core.seeding import generator
from synth.datasets.export.native import dataset_files, frame_files
from synth.sensors.rig import draw_rig
from tests.airsim.standin import NORMALS
from tests.airsim.touring import TouringStandIn, TouringWorld

SETS = ("embedded", "airsim", "flat")
SHOWN = 6
SAME_BOX_PX = 6  # summed over its four sides


def write(root: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def estimates_beside_truth(truth: Frame, estimate: Frame) -> list[tuple[float, ...]]:
    """The true and the estimated visible fraction, then truncation, of each box that both have."""
    true, found = truth.ir.boxes, estimate.ir.boxes
    apart_px = np.abs(true.xyxy[:, None] - found.xyxy).sum(-1)
    return [
        (
            true.visible_fraction[a],
            found.visible_fraction[b],
            true.truncation[a],
            found.truncation[b],
        )
        for a, b in np.argwhere(apart_px < SAME_BOX_PX)
        if b == apart_px[a].argmin() and true.class_id[a] == found.class_id[b]
    ]


def take_frames(config: RenderConfig, options: argparse.Namespace, indices: list[int]) -> list:
    seed, studio, world = options.seed, Studio(config, options.seed), TouringWorld(config)
    world.show(studio.set_up(0)[0].scene)
    size_px = config.size[0] * options.samples, config.size[1] * options.samples
    compared, rows = [], []
    with TouringStandIn(world, options.dialect, size_px) as server:
        if options.no_normals:
            del server.sizes_px[NORMALS]
        level = world.description() | {"port": server.port, "timeout_s": 600}
        through = load_config(config, {"backend": "airsim", "airsim": level})
        with open_session(through) as session:
            session.survey()
            shooter = ready_shooter(through, session)
            flat = load_config(shooter.config, {"thermal.model": "flat"})
            for index in indices:
                renderer, _, view = studio.set_up(index)
                world.show(renderer.scene)
                east_m, north_m, up_m = view.position_m
                take = shooter.take(
                    renderer.scene.conditions,
                    view,
                    draw_rig(shooter.config, view.fov_deg, seed, index),
                    ShotRequest(position_m=(north_m, east_m, -up_m)),
                    generator(seed, index, "targets"),
                )
                frames = [studio.frame(index)]
                frames += [develop(each, seed, (index, take)) for each in (shooter.config, flat)]
                for name, frame in zip(SETS, frames, strict=True):
                    write(options.out / name, frame_files(frame, config.classes))
                compared += estimates_beside_truth(*frames[:2])
                if index < SHOWN:
                    rows.append(np.hstack([frame.ir.image for frame in frames]))
    if rows:
        cv2.imwrite(str(options.out / "side_by_side.png"), np.vstack(rows))
    return compared


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--env", default="campus")
    parser.add_argument("--frames", type=int, default=1000)
    parser.add_argument("--out", type=Path, default=Path("out/gap"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1, help="each has a stand-in of its own")
    parser.add_argument("--samples", type=int, default=1, help="the simulator's size over ours")
    parser.add_argument("--dialect", default="cosys-main", help="1.8.1 gives the same, more slowly")
    parser.add_argument("--no-normals", action="store_true", help="as with an older settings.json")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args(arguments)
    if options.out.exists() and any(options.out.iterdir()):
        parser.error(f"{options.out} is not empty")

    config = load_config(options.env, [f"frames={options.frames}", "modality=ir", *options.set])
    shares = [part.tolist() for part in np.array_split(range(config.frames), options.workers)]
    if options.workers == 1:
        results = [take_frames(config, options, shares[0])]
    else:
        with ProcessPoolExecutor(options.workers) as pool:
            results = list(pool.map(partial(take_frames, config, options), shares))
    for name in SETS:
        info = {"command": f"airsim_gap {name}", "seed": options.seed}
        write(options.out / name, dataset_files(options.out / name, config.classes, info))
        print(options.out / name / "ir/data.yaml")

    visible, found, cut, found_cut = np.reshape([row for r in results for row in r], (-1, 4)).T
    for name, errors, affected in (
        ("visible fraction", abs(found - visible), visible < 0.8),
        ("truncation", abs(found_cut - cut), cut > 0.2),
    ):
        if affected.any():
            print(
                f"Mean error of {name}: {errors.mean():.3f} on {len(errors)} boxes, and "
                f"{errors[affected].mean():.3f} on the {affected.sum()} that lose over a fifth"
            )


if __name__ == "__main__":
    main()
