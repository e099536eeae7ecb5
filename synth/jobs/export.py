"""Exporting one or several data sets to a trainer's format."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from synth.core.errors import SynthError
from synth.core.frame import MODALITIES, Modality
from synth.datasets import outlines
from synth.datasets.classes import ClassMap, ClassRules
from synth.datasets.dataset import Dataset, are_unknown
from synth.datasets.export import pictures
from synth.datasets.export.plan import Planned, choose_modality, clip_renames, plan_frames
from synth.datasets.export.report import Tally
from synth.datasets.export.splitting import parse_shares
from synth.datasets.export.targets import TARGETS, OutgoingFrame, Target
from synth.datasets.fingerprint import fingerprint, source_paths
from synth.datasets.formats import frame_meta, records
from synth.datasets.inspection.sheets import spread
from synth.datasets.pixels.tone import ToneMap
from synth.datasets.problems import BadData, Problem, warning
from synth.datasets.reader import open_dataset
from synth.datasets.related import derived_meta
from synth.register.apply import MappingChoice, refuse_unused, registered_sources
from synth.runner.local_pool import usable_cores
from synth.runner.run import Files, FinishedItem, ItemResult, Job, RunOptions, run_job

ExportSource = str | os.PathLike[str] | Dataset
_SMALL_IMAGE_BYTES = 64 << 10
_IN_LABEL_FILES = ("xyxy", "class_id", "ignore", "corners", "polygons", "score")


def export_dataset(
    src: ExportSource | Sequence[ExportSource],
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
    mapping: MappingChoice | Sequence[MappingChoice] = None,
    read_as: Modality | None = None,
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> dict[str, Any]:
    """Write the sources as one data set, and return the report that `out`/export.json holds.

    The keywords are the flags of `synth export`, which docs/export.md describes.
    """
    if format not in TARGETS:
        raise SynthError(f"Unknown format '{format}'. Use one of: {', '.join(TARGETS)}.")
    tone = None if tone_map == "none" else ToneMap(tone_map)
    shares = None if split is None else parse_shares(split)
    given = [src] if isinstance(src, str | os.PathLike | Dataset) else list(src)
    sources = [open_dataset(source, read_as, quiet=True) for source in given]
    if modality == "rgbt":
        sources = registered_sources(sources, mapping, skip_bad)
    else:
        refuse_unused(mapping, "Add --modality rgbt.")
    modality = choose_modality(sources, modality)
    if modality == "rgbt" and tone is None:
        raise SynthError("Four-channel images have 8 bits, so rgbt needs a --tone-map.")
    if modality == "rgbt" and format == "mot":
        raise SynthError("A MOT sequence has one camera. Use --modality rgb or ir.")
    rules = ClassRules(
        dict(rename or {}), _names(drop), _names(ignore), _names(classes), keep_ignored
    )
    class_map = ClassMap([source.classes for source in sources], rules)

    listed = [problem for source in sources for problem in source.problems]
    # An orphan label loses no frame, so it is reported and the export goes on.
    errors = [p for p in listed if p.severity == "error" and p.kind != "orphan-label"]
    if errors and not skip_bad:
        raise _stop(errors[0], "--skip-bad")
    frames, left_out = plan_frames(sources, modality, class_map, shares, seed, format)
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
        tally = Tally([*(p for p in listed if p.kind != "unpaired"), *left_out])

        def written() -> Iterator[tuple[str, Any]]:
            for number, names, counts, record in entries:
                tally.add(counts, record)
                if names:
                    yield frames[number].split, record["target"]

        files = target.set_files(written())
        files.update(tally.meta_files())
        report.update(tally.summary(class_map.classes))
        if not report["frames"]:
            reason = (report["skipped"] or report["warnings"][::-1])[0]
            raise SynthError(f"No frame could be exported. {Problem(**reason)}")
        return {**files, records.EXPORT_REPORT: records.to_json(report, indent=1) + b"\n"}

    exporter = _Exporter(
        sources, frames, modality, class_map, target, tone, skip_bad, clip_renames(sources)
    )
    job = Job(
        "export",
        len(frames),
        exporter,
        settings | {"sources": [fingerprint(source) for source in sources]},
        finish=finish,
        sources=[path for source in sources for path in (source.root, *source_paths(source))],
    )
    run_job(
        job,
        Path(out),
        RunOptions(
            exporter.useful_workers() if workers is None else workers,
            resume,
            overwrite,
            progress=progress,
        ),
    )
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
    clip_renames: dict[tuple[int, str], str]

    def __call__(self, number: int) -> ItemResult:
        problems: list[Problem] = []
        counts: dict[str, int] = defaultdict(int)
        files: Files = {}
        record: dict[str, Any] = {}
        try:
            frame = self._outgoing(number, problems, counts)
        except BadData as error:
            problems.append(error.problem)
            counts["skipped_frames"] = 1
        else:
            path = self.target.image_path(frame)
            labels, record["target"] = self.target.label_files(frame, counts)
            files = {path: frame.image.encoded.content, **labels}
            if frame.image.windows:
                record["windows"] = {f"{frame.split}/{frame.stem}": frame.image.windows}
            columns = vars(frame.boxes).items()
            facts = {k: v for k, v in columns if v is not None and k not in _IN_LABEL_FILES}
            if frame.meta or facts:
                record["meta"] = frame_meta.frame_line(path, frame.meta, facts)
        if problems:
            record["problems"] = problems
            errors = [problem for problem in problems if problem.severity == "error"]
            if errors and not self.skip_bad:
                raise _stop(errors[0], "--skip-bad --resume")
        return ItemResult(files, {key: count for key, count in counts.items() if count}, record)

    def useful_workers(self) -> int | None:
        """Fewer than every core if a few frames spread over the job are only copied.

        The driver writes every file, so it can use one helper for the labels, and none where
        receiving the images would cost more than reading them.
        """
        largest = 0
        for number in spread(len(self.frames), 5):
            try:
                frame = self._outgoing(number, [], defaultdict(int))
            except BadData:
                return None
            if not frame.image.copied or frame.boxes.polygons is not None:
                return None
            largest = max(largest, len(frame.image.encoded.content))
        return min(2, usable_cores()) if largest < _SMALL_IMAGE_BYTES else 1

    def _outgoing(
        self, number: int, problems: list[Problem], counts: dict[str, int]
    ) -> OutgoingFrame:
        source, index, split, stem = self.frames[number]
        dataset = self.sources[source]
        camera = MODALITIES[self.modality != "rgb"]
        if self.modality == "rgbt":
            image = pictures.both_cameras(dataset, index, self.tone or ToneMap())
            camera = dataset.labelled_modality(index)
            labelled_px = dataset.size_px(index, camera)
        else:
            image = pictures.one_camera(dataset, index, camera, self.tone, self.target.jpeg_only)
            labelled_px = image.size_px
        boxes = dataset.boxes(index, camera, labelled_px, problems)
        if are_unknown(boxes, labelled_px):
            message = "is left out: it was never labelled, so it cannot serve as background"
            raise BadData(warning("unlabelled-twin", str(dataset.path(index, camera)), message))
        if boxes.instance_id is not None and self.target.needs_outlines(boxes):
            mask = dataset.mask(index, camera)
            if mask is not None:
                inset = self.target.format == "yolo-seg"
                rings = outlines.trace_instances(mask, boxes.instance_id, inset)
                boxes = replace(boxes, polygons=rings)
        if labelled_px != image.size_px:
            boxes = boxes.scaled(
                image.size_px[0] / labelled_px[0], image.size_px[1] / labelled_px[1]
            )
        meta = self._meta(source, index, image)
        boxes, dropped = self.class_map.apply(source, boxes)
        written = self.target.written_rows(boxes)

        for name in dropped:
            counts[f"dropped/{name}"] += 1
        for class_id, ignore in zip(boxes.class_id.tolist(), boxes.ignore.tolist(), strict=True):
            counts["ignore_regions" if ignore else f"boxes/{class_id}"] += 1
        counts["ignore_regions_left_out"] = len(boxes) - len(written)
        counts[f"splits/{split}"] = 1
        counts["copied_images"], counts["deep_images"] = int(image.copied), int(image.deep)
        return OutgoingFrame(number, split, stem, image, written, meta)

    def _meta(self, source: int, index: int, image: pictures.ExportedImage) -> dict[str, Any]:
        dataset = self.sources[source]
        # A plain copy of a frame's only picture is known again by its bytes.
        if image.is_bare and len(dataset.entries[index].pictures) == 1:
            meta = dataset.meta(index, read_tags=False)
        else:
            meta = derived_meta(dataset, index)
        if self.modality == "rgbt":
            meta.pop("mapping", None)  # the four channels share their pixels
        if clip := self.clip_renames.get((source, str(meta.get("clip")))):
            return {"scene": meta["clip"]} | meta | {"clip": clip}
        return meta
