"""Labelled, paired RGB and thermal drone imagery.

Each command has a function here. They load on first use, so importing the package is instant.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Boxes": "synth.core.boxes",
    "Frame": "synth.core.frame",
    "View": "synth.core.frame",
    "SynthError": "synth.core.errors",
    "load_config": "synth.config.environments",
    "list_environments": "synth.config.environments",
    "open_dataset": "synth.datasets.reader",
    "check_dataset": "synth.datasets.inspection.check",
    "preview_dataset": "synth.jobs.preview",
    "iter_frames": "synth.jobs.render",
    "render_dataset": "synth.jobs.render",
    "RenderedPairs": "synth.jobs.torch_dataset",
    "register_pairs": "synth.register.run",
    "registered": "synth.register.apply",
    "export_dataset": "synth.jobs.export",
    "distort_dataset": "synth.jobs.distort",
    "restore_dataset": "synth.jobs.restore",
    "train_translator": "synth.translate.train",
    "translate_dataset": "synth.translate.dataset",
    "train_detector": "synth.detect.train",
    "evaluate_detector": "synth.detect.evaluate",
    "predict": "synth.detect.predict",
    "load_detector": "synth.detect.detector",
    "export_onnx": "synth.detect.onnx_export",
    "export_ultralytics": "synth.detect.onnx_export",
    "fit_environment": "synth.adapt.fitting.run",
    "adapt_detector": "synth.adapt.run",
    "run_study": "synth.study.run",
    "airsim_settings": "synth.backends.airsim.setup",
    "check_airsim": "synth.backends.airsim.check",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'synth' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
