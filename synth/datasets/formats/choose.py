"""Choosing the reader for a source's labels."""

from __future__ import annotations

from synth.datasets.discovery.listing import Listing
from synth.datasets.discovery.places import Tree
from synth.datasets.formats import (
    coco,
    cvat,
    data_yaml,
    dronevehicle,
    label_studio,
    labelme,
    mot,
    named_rows,
    plain,
    single_target,
    text_files,
    visdrone,
    voc,
    yolo,
)


def read_labels(tree: Tree, configs: data_yaml.Configs, lists: set[str], own_mot: bool) -> Listing:
    """Where a source has labels in several formats, the first of this order is read."""
    if tree.is_chosen_label and not tree.label_files():
        return plain.read(tree)
    texts = text_files.find(tree, lists)
    outside = yolo.outside_labels(tree)
    if configs and ("yolo" in texts or outside):
        listing = yolo.read(tree, configs, texts.get("yolo", []), outside)
        if any(item.picture.labels for item in listing.items):
            return listing
    if files := voc.annotation_files(tree):
        return (dronevehicle if dronevehicle.is_layout(files) else voc).read(tree, files)
    for read in (cvat.read, coco.read, label_studio.read, labelme.read):
        if found := read(tree):
            return found
    if found := mot.read(tree, own_mot):
        return found
    if "visdrone" in texts:
        return visdrone.read(tree, texts["visdrone"])
    for format in ("dota", "bbgt", "kitti"):
        if format in texts:
            return named_rows.read(format, tree, texts[format])
    if texts or outside or (configs and tree.images()):
        return yolo.read(tree, configs, texts.get("yolo", []), outside)
    return single_target.read(tree) or plain.read(tree)
