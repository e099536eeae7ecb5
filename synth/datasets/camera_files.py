"""What a listed data set's files say beyond their names: pages, palettes and exported meta."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from synth.datasets.dataset import Dataset, FrameEntry
from synth.datasets.formats.frame_meta import with_exported_meta
from synth.datasets.pixels import images, palettes
from synth.datasets.pixels.decoding import Decoding
from synth.datasets.pixels.pages import picture_pages
from synth.datasets.problems import BadData, Problem, bad_file, warning

_PALETTE_SAMPLE = 6


def with_file_details(dataset: Dataset, decoding: Decoding) -> Dataset:
    """The last step of opening any source."""
    problems = list(dataset.problems)
    entries = dataset.entries
    if dataset.format != "native":
        entries = with_exported_meta(entries, problems)
        entries = [frame for entry in entries for frame in _frames_of(entry, problems)]
    dataset = replace(dataset, entries=entries, problems=problems, decoding=decoding)
    if decoding.says_thermal or dataset.ir_is_guessed:
        return dataset
    return replace(dataset, decoding=replace(decoding, usual_palette=_usual_palette(dataset)))


def _frames_of(entry: FrameEntry, problems: list[Problem]) -> list[FrameEntry]:
    """A TIFF of many pages is a clip, and two of them are a clip of pairs."""
    stacks = {}
    try:
        for modality, (file, _, cutout) in entry.pictures.items():
            is_tiff = cutout is None and file.lower().endswith((".tif", ".tiff"))
            if is_tiff and len(pages := picture_pages(file)) > 1:
                stacks[modality] = pages
        if not stacks:
            return [entry]
        modality, pages = next(iter(stacks.items()))
        file = entry.pictures[modality].file
        if any(picture.labels for picture in entry.pictures.values()):
            message = f"has {len(pages)} pages and one set of labels, so only its first is read"
            problems.append(warning("unread-pages", file, message))
            return [entry]
        if any(len(stacks.get(camera, ())) != len(pages) for camera in entry.pictures):
            message = f"has {len(pages)} pages, and its partner of the other camera does not"
            raise bad_file("pair-mismatch", file, message)
    except BadData as error:
        problems.append(error.problem)
        return []
    clip = {"scene": entry.stem} | entry.meta | {"clip": entry.stem}
    return [
        entry._replace(
            stem=f"{entry.stem}_{position:06d}",
            pictures={m: p._replace(cutout=stacks[m][position]) for m, p in entry.pictures.items()},
            meta=clip | {"clip_frame": position},
        )
        for position in range(len(pages))
    ]


def _usual_palette(dataset: Dataset) -> str | None:
    """One frame may show too little of its palette to name it, so several are taken together."""
    thermal = [entry.pictures["ir"] for entry in dataset.entries if "ir" in entry.pictures]
    coloured = []
    for file, _, cutout in thermal[:: len(thermal) // _PALETTE_SAMPLE + 1]:
        with suppress(BadData):
            if cutout is None and images.read_header(file).channels == 1:
                continue
            image = cutout.read(file) if cutout else images.read_image(file)
            name = palettes.recognise(image)
            if name == palettes.NO_PALETTE and not any(p.kind == name for p in dataset.problems):
                message = "is read as thermal by its brightness, though its colours are no palette"
                dataset.problems.append(warning(name, file, message))
            if name not in (palettes.WHITE_HOT, palettes.NO_PALETTE):
                coloured.append(image)
    return palettes.shared_palette(coloured)
