"""Video in to tracks out: `synth predict` beside Ultralytics' `track` with YOLOv8n.

    python -m benchmarks.detect_video [--model thermal --video FILE --peer yolov8n.pt]

The video is a rendered 640x512 thermal flight unless one is given. Each side runs in this process,
once to warm up and once timed, with its default tracker and on every core. Ours also writes the
annotated video, both tables and the page; Ultralytics only yields its tracks. Without `--peer`
its network is untrained and finds nothing, which spares it all matching and so favours it.
Ultralytics needs the `lap` package for this.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import synth
from synth.core.text import table
from synth.detect.video.files import video_writer
from synth.runner.local_pool import usable_cores

FPS, WARM_UP_FRAMES = 30, 10


def write_flight(path: Path, frames: int) -> Path:
    """A clip of up to 100 frames, flown forwards and backwards until the video is long enough."""
    length = min(frames, 100)
    clip = synth.iter_frames(
        "campus", frames=length, time="night", overrides={"clip.frames": length}
    )
    images = [np.dstack([frame.views["ir"].image] * 3) for frame in clip]
    with video_writer(path, FPS) as write:
        for number in range(frames):
            lap, place = divmod(number, length)
            write(images[-1 - place if lap % 2 else place])
    return path


def timed(run: Callable[[Path], int], short: Path, video: Path) -> list[float]:
    run(short)
    started, cpu_started = time.perf_counter(), time.process_time()
    frames = run(video)
    return [
        frames / (time.perf_counter() - started),
        1000 * (time.process_time() - cpu_started) / frames,
    ]


def ultralytics_track(weights: str) -> Callable[[Path], int]:
    import torch

    from synth.detect import yolo  # imports Ultralytics offline

    with yolo.silenced():
        from ultralytics import YOLO

        model = YOLO(weights)

    def run(video: Path) -> int:
        frames = 0
        for _ in model.track(str(video), stream=True, device="cpu", verbose=False):
            torch.set_num_threads(usable_cores())  # it would leave one core idle
            frames += 1
        return frames

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="thermal")
    parser.add_argument("--video", type=Path)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--peer", type=Path, help="trained YOLOv8n weights")
    args = parser.parse_args()
    if args.peer and not args.peer.is_file():
        parser.error(f"{args.peer} does not exist")
    with tempfile.TemporaryDirectory() as folder:
        short = write_flight(Path(folder, "short.mp4"), WARM_UP_FRAMES)
        video = args.video or write_flight(Path(folder, "flight.mp4"), args.frames)

        def ours(video: Path) -> int:
            return synth.predict(args.model, video, Path(folder, "out"), overwrite=True).done

        rows = {"synth predict": timed(ours, short, video)}
        peer = ultralytics_track(str(args.peer or "yolov8n.yaml"))
        rows["Ultralytics track, YOLOv8n"] = timed(peer, short, video)
    print(f"{usable_cores()} cores")
    cells = ([name, *(f"{x:.1f}" for x in row)] for name, row in rows.items())
    print(table([["", "frames/s", "CPU ms a frame"], *cells]))


if __name__ == "__main__":
    main()
