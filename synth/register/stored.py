"""The file that `synth register` writes and `--mapping` reads."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, ValidationError

from synth.config.types import Section
from synth.core.errors import SynthError
from synth.core.view_mapping import ViewMapping
from synth.datasets.problems import bad_file, read_json
from synth.register.setups import CameraSetup
from synth.register.warp import parse_mapping

FORMAT_VERSION = 1
MAPPING_FILE = "mapping.json"
MAX_DELAY_S = 3600
_MAX_BYTES = 256 << 20  # about half a million pairs

_StoredMapping = Annotated[
    ViewMapping,
    BeforeValidator(lambda given: given if type(given) is ViewMapping else parse_mapping(given)),
    PlainSerializer(ViewMapping.as_json),
]
_Delay = Annotated[float, Field(ge=-MAX_DELAY_S, le=MAX_DELAY_S)]


class _Record(Section):
    model_config = ConfigDict(arbitrary_types_allowed=True)


class VideoDelay(_Record):
    name: str = ""
    delay_s: _Delay  # how much later the visible video shows a moment than the thermal video does
    error_s: float | None = None  # None where nothing showed the delay


class RigMapping(_Record):
    """For the pairs of one `CameraSetup`. Errors are in thermal pixels."""

    lenses: str = ""
    error_px: float | None = None
    spread_px: float | None = None
    pairs_tried: int = 0
    pairs_matched: int = 0
    mapping: _StoredMapping
    # Both are keyed by content, so that they survive a new name and serve no other flight.
    videos: dict[str, VideoDelay] = Field({})  # by the thermal video
    pairs: dict[str, _StoredMapping] = Field({})  # by the visible picture

    @property
    def setup(self) -> CameraSetup:
        return CameraSetup(self.mapping.rgb.size_px, self.mapping.ir.size_px, self.lenses)


class Registration(_Record):
    format_version: int = FORMAT_VERSION
    rigs: list[RigMapping] = Field(min_length=1)
    file: Path = Field(exclude=True)

    def __fspath__(self) -> str:
        return str(self.file)

    def rig_for(self, setup: CameraSetup, picture_file: str) -> RigMapping:
        if serving := [rig for rig in self.rigs if rig.setup.serves(setup)]:
            return max(serving, key=lambda rig: rig.setup == setup)
        raise bad_file(
            "pair-mismatch",
            picture_file,
            f"is one of a pair of {setup} pictures, but {self.file} is for "
            f"{self.rigs[0].setup}. Run `synth register` on such pairs",
        )

    def as_text(self) -> str:
        return json.dumps(self.model_dump(), indent=1) + "\n"


def read_registration(path: str | os.PathLike[str]) -> Registration:
    """`path` is the file, or the folder that holds it."""
    file = Path(path).expanduser().absolute()
    file = file / MAPPING_FILE if file.is_dir() else file
    if not file.is_file():
        raise SynthError(f"--mapping {file} does not exist. `synth register` writes it.")
    stored: Any = read_json(str(file), _MAX_BYTES)
    if not isinstance(stored, dict) or not stored.keys() & {"rigs", "ir_to_rgb"}:
        raise SynthError(f"{file} holds no mapping. `synth register` writes one.")
    if "ir_to_rgb" in stored:  # a bare mapping, as from a calibration
        stored = {"rigs": [{"mapping": stored}]}
    if stored.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise SynthError(f"A newer release wrote {file}. Upgrade rgbt-synth.")
    try:
        return Registration.model_validate(stored | {"file": file})
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise SynthError(f"{file}: {where}: {first['msg']}.") from error
