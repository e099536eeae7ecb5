"""Exporting one or several data sets to a trainer's format."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from synth.core.errors import SynthError
from synth.core.frame import MODALITIES, Modality
from synth.datasets import outlines
from synth.datasets.classes import ClassMap, ClassRules
from synth.datasets.dataset import SPLITS, Dataset
from synth.datasets.export import pictures
from synth.datasets.export.plan import Planned, choose_modality, plan_frames
from synth.datasets.export.splitting import parse_shares
from synth.datasets.export.targets import TARGETS, OutgoingFrame, Target
from synth.datasets.fingerprint import fingerprint, source_paths
from synth.datasets.formats import records
from synth.datasets.inspection.sheets import spread
from synth.datasets.pixels.tone import ToneMap
from synth.datasets.problems import BadData, Problem
from synth.datasets.reader import open_dataset
from synth.runner.run import Files, FinishedItem, ItemResult, Job, RunOptions, run_job

Source = str | os.PathLike[str] | Dataset
_TOTALS = (
    "ignore_regions",
    "ignore_regions_left_out",
    "plain_boxes",
    "copied_images",
    "skipped_frames",
)


def export_dataset(
    src: Source | Sequence[Source],
    out: str | os.PathLike[str],
    *,
    format: str = "yolo",
    modality: str | None = None,
    rename: Mapping[str, str] | None = None,
    drop: Sequence[str] = (),
    ignore: Sequence[str] = (),
    classes: Sequence[str] = (),
    keep_ignored: bool = False,
    split: str | Sequence[float] | None = None,
    seed: int = 0,
    tone_map: str = "percentile",
    skip_bad: bool = False,
    read_as: Modality | None = None,
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> dict[str, Any]:
    """Write the sources as one data set, and return the report that `out`/export.json holds.

    The keywords are the flags of `synth export`, which docs/datasets.md describes.
    """
    if format not in TARGETS:
        raise SynthError(f"Unknown format '{format}'. Use one of: {', '.join(TARGETS)}.")
    tone = None if tone_map == "none" else ToneMap(tone_map)
    shares = None if split is None else parse_shares(split)
    given = [src] if isinstance(src, str | os.PathLike | Dataset) else list(src)
    sources = [open_dataset(source, read_as, quiet=True) for source in given]
    modality = choose_modality(sources, modality)
    if modality == "rgbt" and tone is None:
        raise SynthError("Four-channel images have 8 bits, so rgbt needs a --tone-map.")
    rules = ClassRules(
        dict(rename or {}), _names(drop), _names(ignore), _names(classes), keep_ignored
    )
    class_map = ClassMap([source.classes for source in sources], rules)

    listed = [problem for source in sources for problem in source.problems]
    # An orphan label loses no frame, so it is reported and the export goes on.
    errors = [p for p in listed if p.severity == "error" and p.kind != "orphan-label"]
    if errors and not skip_bad:
        raise _stop(errors[0], "--skip-bad")
    frames, left_out = plan_frames(sources, modality, class_map, shares, seed, format == "voc")
    target = TARGETS[format](
        format, class_map.classes, class_map.target_ids, 4 if modality == "rgbt" else None
    )
    settings = {
        "format": format,
        "modality": modality,
        "classes": class_map.classes,
        "class_rules": asdict(rules),
        "split": shares,
        "seed": seed if shares else None,
        "tone_map": tone_map,
    }
    report: dict[str, Any] = {"format_version": records.FORMAT_VERSION, **settings}
    report["sources"] = [
        {
            "name": s.root.name,
            "format": s.format,
            "modalities": list(s.modalities),
            "frames": len(s),
        }
        for s in sources
    ]

    def finish(entries: Iterable[FinishedItem]) -> Files:
        tally = _Tally([*(p for p in listed if p.kind != "unpaired"), *left_out])
        files = target.set_files(tally.records(entries, frames))
        report.update(tally.summary(class_map.classes))
        if not report["frames"]:
            raise SynthError(f"No frame could be exported. {Problem(**report['skipped'][0])}")
        return {**files, records.EXPORT_REPORT: records.to_json(report, indent=1) + b"\n"}

    exporter = _Exporter(sources, frames, modality, class_map, target, tone, skip_bad)
    if workers is None and exporter.only_copies():
        workers = 1  # sending the bytes back from workers costs more than they save
    job = Job(
        "export",
        len(frames),
        exporter,
        settings | {"sources": [fingerprint(source) for source in sources]},
        finish=finish,
        sources=[path for source in sources for path in (source.root, *source_paths(source))],
    )
    run_job(job, Path(out), RunOptions(workers, resume, overwrite, progress=progress))
    return report


def _names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _stop(problem: Problem, flags: str) -> SynthError:
    return SynthError(
        f"{problem}. `synth check` lists every problem; to leave them out, add {flags}."
    )


@dataclass(frozen=True)
class _Exporter:
    sources: list[Dataset]
    frames: list[Planned]
    modality: str
    class_map: ClassMap
    target: Target
    tone: ToneMap | None
    skip_bad: bool

    def __call__(self, number: int) -> ItemResult:
        problems: list[Problem] = []
        counts: Counter[str] = Counter()
        files: Files = {}
        record: dict[str, Any] = {}
        try:
            sample = self._sample(number, problems, counts)
        except BadData as error:
            problems.append(error.problem)
            counts["skipped_frames"] = 1
        else:
            files, record["target"] = self.target.frame_files(sample, counts)
            if sample.image.windows:
                record["windows"] = {f"{sample.split}/{sample.stem}": sample.image.windows}
        if problems:
            record["problems"] = problems
            errors = [problem for problem in problems if problem.severity == "error"]
            if errors and not self.skip_bad:
                raise _stop(errors[0], "--skip-bad --resume")
        return ItemResult(files, {key: count for key, count in counts.items() if count}, record)

    def only_copies(self) -> bool:
        """Whether a few frames spread over the job all need neither decoding nor tracing."""
        try:
            samples = (self._sample(n, [], Counter()) for n in spread(len(self.frames), 5))
            return all(s.image.copied and s.boxes.polygons is None for s in samples)
        except BadData:
            return False

    def _sample(self, number: int, problems: list[Problem], counts: Counter[str]) -> OutgoingFrame:
        source, index, split, stem = self.frames[number]
        dataset = self.sources[source]
        camera = MODALITIES[self.modality != "rgb"]
        if self.modality == "rgbt":
            image = pictures.both_cameras(dataset, index, self.tone or ToneMap())
            camera = dataset.labelled_modality(index)
            labelled_px = dataset.size_px(index, camera)
        else:
            image = pictures.one_camera(dataset, index, camera, self.tone)
            labelled_px = image.size_px
        boxes = dataset.boxes(index, camera, labelled_px, problems)
        if boxes.instance_id is not None and self.target.needs_outlines(boxes):
            mask = dataset.mask(index, camera)
            if mask is not None:
                boxes = replace(boxes, polygons=outlines.trace_instances(mask, boxes.instance_id))
        if labelled_px != image.size_px:
            boxes = boxes.scaled(
                image.size_px[0] / labelled_px[0], image.size_px[1] / labelled_px[1]
            )
        boxes, dropped = self.class_map.apply(source, boxes)

        for name in dropped:
            counts[f"dropped/{name}"] += 1
        for class_id, ignore in zip(boxes.class_id.tolist(), boxes.ignore.tolist(), strict=True):
            counts["ignore_regions" if ignore else f"boxes/{class_id}"] += 1
        counts[f"splits/{split}"] = 1
        counts["copied_images"] = int(image.copied)
        return OutgoingFrame(number, split, stem, image, boxes)


class _Tally:
    """Adds up the report while the finished frames pass by on their way to the target."""

    def __init__(self, problems: list[Problem]) -> None:
        self._problems = problems
        self._counts: dict[str, int] = {}
        self._windows: dict[str, Any] = {}

    def records(
        self, entries: Iterable[FinishedItem], frames: Sequence[Planned]
    ) -> Iterator[tuple[str, Any]]:
        for number, sizes, counts, record in entries:
            for key, count in counts.items():
                self._counts[key] = self._counts.get(key, 0) + count
            self._windows.update(record.get("windows", ()))
            self._problems += [Problem(*fields) for fields in record.get("problems", ())]
            if sizes:
                yield frames[number].split, record["target"]

    def _under(self, prefix: str) -> dict[str, int]:
        return {key[len(prefix) :]: n for key, n in self._counts.items() if key.startswith(prefix)}

    def summary(self, classes: Sequence[str]) -> dict[str, Any]:
        splits, boxes = self._under("splits/"), self._under("boxes/")
        return {
            "frames": sum(splits.values()),
            "splits": {name: splits[name] for name in SPLITS if name in splits},
            "boxes": {classes[int(number)]: boxes[number] for number in sorted(boxes, key=int)},
            "dropped": self._under("dropped/"),
            **{name: self._counts.get(name, 0) for name in _TOTALS},
            "skipped": [p._asdict() for p in self._problems if p.severity == "error"],
            "warnings": [p._asdict() for p in self._problems if p.severity != "error"],
            "tone_windows": self._windows,
        }
