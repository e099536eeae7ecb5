"""How a source's files become pictures, and when a file's own bytes can stand for its picture."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from synth.core.errors import SynthError
from synth.datasets.pixels import camera_tags, images, palettes, radiometric
from synth.datasets.problems import bad_file


@dataclass(frozen=True)
class Decoding:
    """The first three are the user's choices, which docs/thermal-files.md describes."""

    palette: str = palettes.AUTO
    radiometric: bool = False
    keep_position: bool = False
    usual_palette: str | None = None  # of a sample of the source's thermal pictures

    def __post_init__(self) -> None:
        if self.palette == palettes.AUTO:
            return
        if self.palette.removesuffix(palettes.REVERSED) not in (names := palettes.palette_names()):
            from synth.config.layers import did_you_mean  # it loads pydantic

            raise SynthError(
                f"Unknown palette '{self.palette}'. {did_you_mean(self.palette, names)}"
            )
        if self.radiometric:
            raise SynthError("A radiometric frame has no palette. Leave out --palette.")

    @property
    def says_thermal(self) -> bool:
        return self.radiometric or self.palette != palettes.AUTO

    def thermal_image(self, file: str) -> np.ndarray:
        """The file's picture in its own channels, or its 16-bit frame if that was asked for."""
        content = images.read_image_bytes(file)
        if self.radiometric and (header := images.read_header(file, content)).eight_bit:
            return radiometric.read_counts(file, content, header)
        return images.read_image(file, content)

    def palette_of(self, file: str, image: np.ndarray) -> str:
        if self.palette != palettes.AUTO:
            return self.palette
        if name := palettes.recognise(image, self.usual_palette):
            return name
        raise bad_file(
            "unknown-palette",
            file,
            "is in a colour palette whose order from cold to hot cannot be told. Name it with "
            "--palette, or use --palette white-hot if brighter is hotter",
        )

    def stored(self, file: str) -> tuple[images.Encoded, images.Header] | None:
        """A file's bytes as they may be passed on, or None if they have to be encoded again."""
        content = images.read_image_bytes(file)
        header = images.read_header(file, content)
        if not header.upright:  # trainers disagree on whether to apply an EXIF rotation
            return None
        images.verify_image(file, content, header)
        safe = content if self.keep_position else camera_tags.without_position(content, header)
        if safe is None:
            return None
        encoded = images.Encoded(file[file.rfind(".") :].lower(), safe)
        return encoded, header if safe is content else header._replace(tagged=True)
