"""What a fit has found, and the environment file that says it."""

import textwrap
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import yaml

from synth.config.environments import load_config
from synth.config.render import RenderConfig

_WIDTH = 100


def rounded(values: Any) -> Any:
    """Plain numbers of two or three digits, which is all that an estimate is worth."""
    if np.ndim(values):
        return list(map(rounded, values))
    number = round(float(f"{values:.{2 + (abs(values) >= 100)}g}"), 4) + 0.0
    return int(number) if number.is_integer() else number


@dataclass
class Findings:
    base: RenderConfig
    settings: dict[str, Any] = field(default_factory=dict)  # by dotted key
    reasons: dict[str, str] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)  # what could not be estimated, and why

    def set(self, key: str, value: Any, reason: str = "") -> None:
        self.settings[key] = value
        if reason:
            self.reasons[key] = reason

    @property
    def config(self) -> RenderConfig:
        return load_config(self.base, self.settings)

    def as_yaml(self, extends: str, heading: str) -> str:
        lines = _comment(heading)
        if self.unknown:
            lines += ["#", "# Not estimated, and left as the environment has it:"]
            lines += [line for text in self.unknown for line in _comment(text, "- ")]
        lines.append(f"extends: {_value(extends)}")
        above: list[str] = []
        for key in sorted(self.settings, key=lambda key: key.split(".")[:-1]):
            *sections, name = key.split(".")
            for depth, section in enumerate(sections):
                if sections[: depth + 1] != above[: depth + 1]:
                    lines.append(f"{'  ' * depth}{section}:")
            reason = f"  # {self.reasons[key]}" if key in self.reasons else ""
            lines.append(f"{'  ' * len(sections)}{name}: {_value(self.settings[key])}{reason}")
            above = sections
        return "\n".join(lines) + "\n"


def _value(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=10**6).strip()[1:-1]


def _comment(text: str, bullet: str = "") -> list[str]:
    """A file's name in it may hold anything, but never ends the comment."""
    plain = "".join(letter if letter.isprintable() else " " for letter in text)
    indents = {"initial_indent": f"# {bullet}", "subsequent_indent": "# " + " " * len(bullet)}
    return textwrap.wrap(plain, _WIDTH, **indents)  # type: ignore[arg-type]
