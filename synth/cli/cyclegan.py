"""`synth cyclegan`: train a translator, and turn RGB into thermal with it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from synth.cli import options
from synth.core.errors import SynthError
from synth.runner.local_pool import workers_ahead

Device = Annotated[str | None, typer.Option(help="cpu, cuda, cuda:N or mps. Default: the best.")]


def _sources(help: str) -> Any:
    return typer.Option(metavar="SRC", help=f"{help} May be repeated.", show_default=False)


def train(
    ir: Annotated[list[Path], _sources("Real thermal images; labels are not used.")],
    out: options.Out,
    rgb: Annotated[list[Path] | None, _sources("RGB images to learn to translate.")] = None,
    refine: Annotated[
        list[Path] | None, _sources("In place of --rgb: rendered thermal, to make like --ir.")
    ] = None,
    weight: Annotated[
        list[float] | None, typer.Option(help="Share of each --rgb, in order. Default: equal.")
    ] = None,
    generator: Annotated[str | None, typer.Option(help="fast (default) or resnet9.")] = None,
    steps: Annotated[int | None, typer.Option(help="Default: 4000.")] = None,
    batch: Annotated[int | None, typer.Option(help="Crops a step. Default: 8.")] = None,
    crop: Annotated[int | None, typer.Option(help="Side of a crop, px. Default: 128.")] = None,
    overrides: options.Overrides = None,
    seed: options.Seed = 0,
    device: Device = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Threads that load images.")] = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Learn to translate RGB into thermal from unpaired images."""
    from synth.translate.train import train_translator

    if bool(rgb) == bool(refine):
        raise SynthError("Give either --rgb SRC to train a translator, or --refine SRC.")
    file = train_translator(
        rgb or refine or [],
        ir,
        out,
        refine=bool(refine),
        weights=weight,
        generator=generator,
        steps=steps,
        batch=batch,
        crop_px=crop,
        overrides=overrides,
        seed=seed,
        device=device,
        workers=workers,
        resume=resume,
        overwrite=overwrite,
        progress=True,
    )
    print(f"Wrote {file}. Judge it by the sheets in {file.with_name('samples')}.")


def translate(
    src: options.SourceArgument,
    out: options.DerivedOut = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="What train wrote, or a .pth. Default: the shipped one."),
    ] = None,
    signatures: Annotated[bool, typer.Option(help="Give people and vehicles their heat.")] = True,
    vary: Annotated[
        bool | None, typer.Option(help="Vary the weather and the camera. Default: without --model.")
    ] = None,
    masks: Annotated[
        str, typer.Option(help="auto (the source's, else box), box, or maskrcnn (a download).")
    ] = "auto",
    daylight: Annotated[bool, typer.Option(help="Light rendered night scenes by day.")] = True,
    zoom: Annotated[
        tuple[float, float],
        typer.Option(metavar="LOW HIGH", help="Resize each frame by a factor from this range."),
    ] = (1, 1),
    like: Annotated[
        Path | None,
        typer.Option(
            metavar="THERMAL_SRC", help="Footage whose camera and object sizes to imitate."
        ),
    ] = None,
    label_with: Annotated[
        Path | None,
        typer.Option(metavar="MODEL", help="Label an unlabelled SRC with this RGB detector."),
    ] = None,
    confidence: Annotated[
        float, typer.Option(min=0, max=1, help="Lowest score that --label-with keeps.")
    ] = 0.35,
    seed: options.Seed = 0,
    device: Device = None,
    workers: options.Workers = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    ray: options.Ray = None,
    shard: options.Shard = None,
) -> None:
    """Turn labelled RGB into labelled RGB and thermal pairs."""
    with workers_ahead(1 if ray else workers, "synth.translate.dataset", driver_works=True):
        from synth.translate.dataset import translate_dataset

        summary = translate_dataset(
            src,
            out or options.default_out(src, "thermal"),
            model=model,
            signatures=signatures,
            vary=vary,
            masks=masks,
            daylight=daylight,
            zoom=zoom,
            like=like,
            labeller=_labeller(label_with, confidence, device) if label_with else None,
            labeller_name=f"{label_with} at confidence {confidence}",
            seed=seed,
            device=device,
            workers=workers,
            resume=resume,
            overwrite=overwrite,
            ray=ray,
            shard=shard,
            progress=True,
        )
    options.report(summary)
    if label_with:
        print(f"The boxes are model-labelled, by {label_with}.")
    if relit := summary.counts["relit"]:
        print(f"{relit:,} night frames were translated from the same scene by day.")
    dark = summary.counts["too_dark"]
    marked = " Their records have translation.too_dark set." if dark else ""
    print(f"{dark:,} of {summary.done:,} frames are too dark to translate meaningfully.{marked}")


def _labeller(model: Path, confidence: float, device: str | None) -> Any:
    from synth.detect.detector import load_detector

    detector = load_detector(model, device=device, confidence=confidence)
    if detector.modality != "rgb":
        raise SynthError(
            f"{model} needs thermal images. Name a detector trained with --modality rgb."
        )
    return detector


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Turn RGB into thermal with a CycleGAN.")
    group.command()(train)
    group.command()(translate)
    app.add_typer(group, name="cyclegan")
