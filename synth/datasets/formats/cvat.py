"""CVAT's own XML, for images and for video."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

import numpy as np

from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.finder import Mention
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.discovery.words import fold, read_words
from synth.datasets.formats import plain, voc
from synth.datasets.formats.named_images import Description, described_images, document_place
from synth.datasets.formats.shapes import (
    SHAPE_ERRORS,
    Drawing,
    DrawnShape,
    HeldShapes,
    ellipse,
    join_groups,
    masked,
    name_classes,
    names_in,
    outlined,
    turned_box,
)
from synth.datasets.pixels.images import MAX_PIXELS
from synth.datasets.pixels.video import VIDEO_SUFFIXES
from synth.datasets.problems import MAX_SET_BYTES, Problem, bad_file
from synth.datasets.rows import bounds

_EDGES = ("xtl", "ytl", "xbr", "ybr")
_FRAME_STEM = re.compile(r"frame_(\d+)")
MAX_TRACK_FRAMES = 10_000_000


def _numbers(element: Element, *names: str) -> list[float]:
    return [float(element.attrib[name]) for name in names]


def _box(where: str, name: str, values: Sequence[float]) -> DrawnShape:
    corners = turned_box(values[:4], values[4])
    return DrawnShape(where, name, values[:4] if corners is None else bounds(corners), corners)


def _box_values(element: Element) -> list[float]:
    return [*_numbers(element, *_EDGES), float(element.get("rotation", 0))]


def _shape(where: str, name: str, element: Element) -> DrawnShape:
    try:
        if element.tag == "box":
            return _box(where, name, _box_values(element))
        if element.tag == "polygon":
            points = [point.split(",") for point in element.attrib["points"].split(";")]
            return outlined(where, name, [points])
        if element.tag == "ellipse":
            values = _numbers(element, "cx", "cy", "rx", "ry")
            return ellipse(where, name, values[:2], values[2:], float(element.get("rotation", 0)))
        if element.tag == "mask":  # runs along the rows of its box, starting with background
            left, top, width, height = map(int, _numbers(element, "left", "top", "width", "height"))
            runs = [int(run) for run in element.attrib["rle"].split(",")]
            if not sum(runs) == width * height <= MAX_PIXELS:
                raise ValueError
            mask = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
            return masked(where, name, mask, left, top)
        if element.tag == "cuboid":
            values = _numbers(
                element, *(key for key in element.attrib if re.match("[xy][tb][lr]", key))
            )
            return DrawnShape(where, name, bounds(np.reshape(values, (-1, 2))))
    except SHAPE_ERRORS:
        return DrawnShape(where, name, fault=f"a <{element.tag}> lacks its numbers")
    return DrawnShape(where, name)


def _image_drawing(image: Element) -> Drawing:
    name = image.attrib["name"]
    shapes = (
        (element.get("group_id"), _shape(name, element.get("label", "").strip(), element))
        for element in image
        if element.tag != "tag"
    )
    return Drawing((image.get("width"), image.get("height")), join_groups(shapes), name)


def _track_shapes(track: Element, number: int, step: int) -> Iterator[tuple[int, DrawnShape]]:
    """Each frame's shape. CVAT writes every frame; gaps that other tools leave are interpolated."""
    name = track.get("label", "").strip()
    keys = sorted(((int(each.attrib["frame"]), each) for each in track), key=lambda key: key[0])
    for (frame, element), (later, following) in pairwise([*keys, *keys[-1:]]):
        if element.get("outside") == "1":
            continue
        shape = _shape(f"track {track.get('id')}, frame {frame}", name, element)
        yield frame, shape._replace(track=number)
        if later - frame > step and element.tag == following.tag == "box":
            start, end = np.array(_box_values(element)), np.array(_box_values(following))
            end[4] = start[4] + (end[4] - start[4] + 180) % 360 - 180  # the shorter way round
            for between in range(frame + step, later, step):
                values = start + (end - start) * (between - frame) / (later - frame)
                yield between, _box(str(shape.where), name, values.tolist())._replace(track=number)


class _Task:
    """The tracks of one video."""

    def __init__(self, by: Place, meta: Element | None, root: Element) -> None:
        meta = Element("task") if meta is None else meta
        self.by = by._replace(split=read_words(meta.findtext("subset") or "").split or by.split)
        self.source = meta.findtext("source") or root.findtext("meta/source") or ""
        self.name = meta.findtext("name") or self.source or os.path.basename(by.directory)
        sized = meta if meta.find("original_size") is not None else root.find("meta")
        self.size_px = tuple(
            None if sized is None else sized.findtext(f"original_size/{side}")
            for side in ("width", "height")
        )
        step = re.search(r"step=(\d+)", meta.findtext("frame_filter") or "")
        self.step = max(int(step[1]), 1) if step else 1
        self.start = int(meta.findtext("start_frame") or 0)
        self.stop = int(meta.findtext("stop_frame") or MAX_TRACK_FRAMES)
        self.shapes: dict[int, list[DrawnShape]] = defaultdict(list)

    def covers(self, frame: int) -> bool:
        return frame in self.shapes or frame in range(self.start, self.stop + 1, self.step)


def _task(by: Place, root: Element) -> _Task:
    metas = [*root.iterfind("meta//task"), *root.iterfind("meta/job")]
    if len(metas) > 1:
        message = "holds the tracks of several videos. Export each task from CVAT on its own"
        raise bad_file("unreadable-label", by.file, message)
    task = _Task(by, metas[0] if metas else None, root)
    frames = [[int(shape.attrib["frame"]) for shape in track] for track in root.iterfind("track")]
    if sum(max(each) - min(each) for each in frames if each) > MAX_TRACK_FRAMES * task.step:
        message = f"has tracks of over {MAX_TRACK_FRAMES:,} frames in all. Export it in parts"
        raise bad_file("unreadable-label", by.file, message)
    for number, track in enumerate(root.iterfind("track"), 1):
        for frame, shape in _track_shapes(track, number, task.step):
            task.shapes[frame].append(shape)
    return task


def _frames_of(
    task: _Task, tree: Tree, near: list[Place], problems: list[Problem]
) -> dict[int, ListedImage]:
    """The pictures of a task: those that CVAT exports, or its video, or its images in order."""
    videos = [place for place in near if place.file.lower().endswith(VIDEO_SUFFIXES)]
    stills = [place for place in near if not place.file.lower().endswith(VIDEO_SUFFIXES)]
    numbered = [(_FRAME_STEM.fullmatch(place.stem.lower()), place) for place in stills]
    names = {fold(os.path.splitext(task.source)[0]), fold(task.by.stem)}
    videos = [place for place in videos if fold(place.stem) in names] or videos
    if any(found for found, _ in numbered):
        frames = [(int(found[1]), place) for found, place in numbered if found]
    elif len(videos) == 1:
        return dict(enumerate(plain.video_frames(videos[0], problems)))
    else:
        frames = list(enumerate(stills)) if len(stills) == task.stop + 1 else []
    if len(dict(frames)) < len(frames):
        return {}
    return {frame: ListedImage(place, CameraFile(place.file)) for frame, place in frames}


def _track_items(
    tree: Tree, tasks: Sequence[_Task], class_ids: dict[str, int], problems: list[Problem]
) -> Iterator[ListedImage]:
    below: dict[str, list[Place]] = defaultdict(list)
    for place in [*tree.images(), *tree.places(*VIDEO_SUFFIXES)] if tasks else ():
        directory = place.directory
        below[f"/{fold(place.stem)}"].append(place)
        below[f"/{fold(os.path.basename(directory))}"].append(place)
        while directory.startswith(tree.root) and directory != os.path.dirname(directory):
            below[directory].append(place)
            directory = os.path.dirname(directory)
    neighbours = Counter(task.by.directory for task in tasks)
    for task in tasks:
        names = (task.by.stem, os.path.splitext(task.source)[0])
        keys = [task.by.directory] * (neighbours[task.by.directory] == 1)
        keys += [f"/{fold(name)}" for name in names]
        keys += [tree.root] * (len(tasks) == 1)
        found = (_frames_of(task, tree, below.get(key, []), problems) for key in keys)
        frames = next(filter(None, found), {})
        if missing := sorted(task.shapes.keys() - frames.keys()):
            message = (
                f"{len(missing):,} labelled frames have no picture, the first being {missing[0]}. "
                "Put the video beside this file, or export from CVAT with its images"
            )
            problems.append(Problem("missing-image", task.by.file, None, message))
        clip = task.by.folder + task.name
        for frame, (place, picture, meta) in frames.items():
            if task.covers(frame):
                drawing = Drawing((task.size_px[0], task.size_px[1]), task.shapes.get(frame, []))
                yield ListedImage(
                    place._replace(split=task.by.split or place.split),
                    picture._replace(labels=HeldShapes(task.by.file, drawing, class_ids)),
                    meta or {"scene": clip, "clip": clip, "clip_frame": frame},
                )


def read(tree: Tree) -> Listing | None:
    files = [file for file in tree.label_files(".xml") if voc.root_tag(file) == "annotations"]
    declared: list[str] = []
    stills: list[tuple[Place, Drawing]] = []
    tasks: list[_Task] = []
    for file in files:
        by, root = document_place(tree, file), voc.parse(file, MAX_SET_BYTES)[0]
        for label in root.iterfind("meta//labels/label"):
            if label.find("parent") is None and label.findtext("type") != "tag":
                declared.append((label.findtext("name") or "").strip())
        try:
            for image in root.iterfind("image"):
                split = read_words(image.get("subset", "")).split or by.split
                stills.append((by._replace(split=split), _image_drawing(image)))
            if root.find("track") is not None:
                tasks.append(_task(by, root))
        except SHAPE_ERRORS as error:
            message = "has an <image> without a name, or a <track> whose frames are not numbered"
            raise bad_file("unreadable-label", file, message) from error
    if not stills and not tasks:
        return None
    problems: list[Problem] = []
    tracked = [Drawing(shapes=shapes) for task in tasks for shapes in task.shapes.values()]
    found = names_in([*(drawing for _, drawing in stills), *tracked])
    classes, class_ids = name_classes(tree, found, declared)
    described = [
        Description(Mention(by, drawing.image), HeldShapes(by.file, drawing, class_ids))
        for by, drawing in stills
    ]
    items = described_images(tree, described, problems)
    items += _track_items(tree, tasks, class_ids, problems)
    return Listing("cvat", classes, items, problems, True, set(files))
