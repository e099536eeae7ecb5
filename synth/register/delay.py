"""The delay between two videos, from how the rig moves or else from what moves in the scene.

Pictures alone cannot show it: in steady flight a delay looks just like a shift between the lenses.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from synth.core.frame import Modality
from synth.core.view_mapping import ViewMapping
from synth.datasets.dataset import CameraFile, Dataset, FrameEntry
from synth.datasets.pixels.images import to_grey
from synth.datasets.pixels.tone import to_uint8
from synth.register.align import find_alignment
from synth.register.edges import PicturePair
from synth.register.videos import CameraVideo, VideoPair
from synth.register.warp import on_thermal, shrunk, size_of

USUAL_MAX_DELAY_S = 3.0
_STRETCH_S, _STRETCHES = 10, (0.5, 0.2, 0.8)  # their length, and their places in the video
_MOST_FPS = 31  # a quicker video is read at every second or third frame
_FILM_PX = {"ir": 320, "rgb": 512}
_MIN_STEPS, _MIN_TRACKED = 12, 10
_MIN_MOTION_LIKENESS, _MIN_CHANGE_LIKENESS = 0.7, 0.15
_MIN_LEAD = 1.5  # of the best delay over any that is plainly another
_CHANGE_S, _CHANGE_PX = 2.0, 160


class Delay(NamedTuple):
    delay_s: float
    error_s: float


class _Film(NamedTuple):
    """A stretch of one video, small and grey, with how the picture moves at each step."""

    times_s: np.ndarray
    images: list[np.ndarray]
    steps: np.ndarray  # (N - 1, 3, 3), from each frame's pixels to the next one's; NaN if unknown


def pictures_of(dataset: Dataset, **pictures: CameraFile) -> list[np.ndarray]:
    """Decode frames of the data set's videos as it would, whichever frames they are paired with."""
    entry = FrameEntry("", "train", pictures, {})  # type: ignore[arg-type]
    frame = replace(dataset, entries=[entry])
    return [frame.image(0, name) for name in entry.pictures]


def _step(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    unknown = np.full((3, 3), np.nan)
    corners = cv2.goodFeaturesToTrack(before, 150, 0.01, 10)
    if corners is None or len(corners) < _MIN_TRACKED:
        return unknown
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, corners, corners.copy(), winSize=(15, 15)
    )
    if found.sum() < _MIN_TRACKED:
        return unknown
    step, agree = cv2.findHomography(corners[found > 0], moved[found > 0], cv2.RANSAC, 1.0)
    return unknown if step is None or agree.sum() < max(_MIN_TRACKED, len(corners) / 3) else step


def _film(
    dataset: Dataset, video: CameraVideo, camera: Modality, start_s: float, end_s: float
) -> _Film:
    wanted = range(
        int(start_s * video.fps), int(end_s * video.fps) + 1, int(video.fps // _MOST_FPS) + 1
    )
    positions = [position for position in wanted if position in video.frames]
    frames = (pictures_of(dataset, **{camera: video.frames[at]})[0] for at in positions)
    images = [to_grey(shrunk(to_uint8(frame), _FILM_PX[camera])) for frame in frames]
    steps = np.reshape(list(map(_step, images[:-1], images[1:])), (-1, 3, 3))
    return _Film(np.divide(positions, video.fps), images, steps)


def _path(film: _Film) -> np.ndarray:
    """The picture's shift and turn so far, at each frame. Unknown steps repeat their neighbours."""
    centre = np.divide(size_of(film.images[0]), 2)
    points = np.array([[share * centre[0], centre[1], 1] for share in (1, 0.5, 1.5)])
    moved = film.steps @ points.T
    flow = moved[:, :2] / moved[:, 2:] - points.T[:2]
    motion = np.column_stack([flow[..., 0], flow[:, 1, 2] - flow[:, 1, 1]])
    known, at = np.isfinite(motion).all(1), np.arange(len(motion))
    if known.sum() < _MIN_STEPS:
        return np.zeros((len(film.images), 3))
    motion = np.column_stack([np.interp(at, at[known], each[known]) for each in motion.T])
    return np.vstack([np.zeros(3), motion.cumsum(0)])


def _peak(
    lags_s: np.ndarray, likeness: np.ndarray, least: float, frame_s: float, lead: np.ndarray
) -> Delay | None:
    """The best lag, if it is alike enough, inside the range, and well ahead of distant ones."""
    best = int(likeness.argmax())
    near = abs(lags_s - lags_s[best]) <= max(3 * frame_s, 0.2)
    if likeness[best] < least or best in (0, len(lags_s) - 1) or near.all():
        return None
    if lead[best] < _MIN_LEAD * lead[~near].max():
        return None
    before, at, after = likeness[best - 1 : best + 2]
    between = (after - before) / (2 * (2 * at - before - after) + 1e-12)
    rivals_s = lags_s[lead > lead[best] / 1.1]
    error_s = max(frame_s / 2, np.ptp(rivals_s) / 2)
    return Delay(float(lags_s[best] + between * (lags_s[1] - lags_s[0])), float(error_s))


def _by_rig_motion(ir: _Film, rgb: _Film, max_delay_s: float) -> Delay | None:
    """Both pictures jerk and turn together. Steady and evenly changing motion shows nothing."""
    frame_s = float(np.median(np.diff(ir.times_s)))
    lags_s = np.arange(-max_delay_s - frame_s, max_delay_s + 1.1 * frame_s, frame_s / 4)
    ir_path, rgb_path, likeness = _path(ir), _path(rgb), np.zeros(len(lags_s))
    for number, lag_s in enumerate(lags_s):
        times_s = ir.times_s + lag_s
        shared = (times_s >= rgb.times_s[0]) & (times_s <= rgb.times_s[-1])
        if shared.sum() <= max(_MIN_STEPS, min(len(shared), np.ptp(rgb.times_s) / frame_s) / 2):
            continue
        visible = np.array([np.interp(times_s[shared], rgb.times_s, row) for row in rgb_path.T]).T
        both = np.diff(np.hstack([ir_path[shared], visible]), axis=0)
        trend = np.vander(np.linspace(-1, 1, len(both)), 3)
        both -= trend @ np.linalg.lstsq(trend, both, rcond=None)[0]
        one, other = both[:, :3], both[:, 3:]
        likeness[number] = (one * other).sum() / np.sqrt((one**2).sum() * (other**2).sum() + 1e-9)
    unexplained = 1 - likeness.clip(0) ** 2 + 1e-3
    return _peak(lags_s, likeness, _MIN_MOTION_LIKENESS, frame_s, 1 / unexplained)


def _changes(film: _Film, middle: int, reach_s: float) -> Iterator[tuple[float, np.ndarray]]:
    """What changes at each step near frame `middle`, once the rig's own motion is taken out."""
    size_px, whole = size_of(film.images[0]), np.ones_like(film.images[0])
    for way in (-1, 1):
        to_middle, at = np.eye(3), middle
        while 0 <= at + way < len(film.images):
            step = film.steps[min(at, at + way)]
            if abs(film.times_s[at] - film.times_s[middle]) > reach_s or np.isnan(step).any():
                break
            back = np.linalg.inv(step) if way > 0 else step
            moved, seen = (
                cv2.warpPerspective(each, back, size_px) for each in (film.images[at + way], whole)
            )
            inside = cv2.erode(seen, np.ones((5, 5), np.uint8), borderValue=(0,))
            change = (cv2.absdiff(moved, film.images[at]) * inside).astype(np.float32)
            time_s = (film.times_s[at] + film.times_s[at + way]) / 2
            yield time_s, cv2.warpPerspective(change, to_middle, size_px)
            to_middle, at = to_middle @ back, at + way


def _unusual(changes: list[np.ndarray]) -> np.ndarray:
    """Without what changes all the time, such as the flicker of sharp edges."""
    stack = np.array([cv2.GaussianBlur(change, (0, 0), 0.8).ravel() for change in changes])
    stack = (stack - 2 * np.median(stack, axis=0) - 1).clip(0) ** 0.75
    stack -= stack.mean(0)
    return stack / (np.linalg.norm(stack, axis=1, keepdims=True) + 1e-6)


def _by_scene_motion(
    ir: _Film, rgb: _Film, middles: tuple[int, int], mapping: ViewMapping, max_delay_s: float
) -> Delay | None:
    """Cars and people pass the same spot of ground at the same moment in both videos."""
    thermal = sorted(_changes(ir, middles[0], _CHANGE_S), key=lambda each: each[0])
    visible = sorted(_changes(rgb, middles[1], _CHANGE_S + max_delay_s), key=lambda each: each[0])
    if min(len(thermal), len(visible)) < _MIN_STEPS:
        return None
    ir_changes = [shrunk(change, _CHANGE_PX) for _, change in thermal]
    rgb_changes = [on_thermal(change, mapping, size_of(ir_changes[0])) for _, change in visible]
    alike = _unusual(ir_changes) @ _unusual(rgb_changes).T
    ir_s, rgb_s = (np.array([time_s for time_s, _ in each]) for each in (thermal, visible))
    frame_s = float(np.median(np.diff(ir_s)))
    lags_s = np.arange(-max_delay_s - frame_s, max_delay_s + 1.1 * frame_s, frame_s / 2)
    rows = [np.interp(t + lags_s, rgb_s, row, 0, 0) for t, row in zip(ir_s, alike, strict=True)]
    likeness = np.mean(rows, axis=0)
    return _peak(lags_s, likeness, _MIN_CHANGE_LIKENESS, frame_s, likeness.clip(1e-6))


def measure_delay(
    dataset: Dataset, videos: VideoPair, max_delay_s: float = USUAL_MAX_DELAY_S
) -> Delay | None:
    """How much later the visible video shows a moment, or None if nothing shows that."""
    length_s = min(max(video.frames) / video.fps for video in (videos.rgb, videos.ir))
    for place in _STRETCHES[: 1 + int(length_s / (2 * _STRETCH_S))]:
        start_s = max(0, place * length_s - _STRETCH_S / 2)
        end_s, margin_s = start_s + _STRETCH_S, max_delay_s + 0.5
        ir = _film(dataset, videos.ir, "ir", start_s, end_s)
        rgb = _film(dataset, videos.rgb, "rgb", max(0, start_s - margin_s), end_s + margin_s)
        if min(len(ir.steps), len(rgb.steps)) < _MIN_STEPS:
            continue
        if delay := _by_rig_motion(ir, rgb, max_delay_s):
            return delay
        middle = len(ir.images) // 2
        partner = int(abs(rgb.times_s - ir.times_s[middle]).argmin())
        found = find_alignment(PicturePair(rgb.images[partner], ir.images[middle]))
        if found and (
            delay := _by_scene_motion(ir, rgb, (middle, partner), found.mapping, max_delay_s)
        ):
            return delay
    return None
