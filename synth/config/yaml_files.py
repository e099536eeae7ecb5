"""Reading YAML that people write by hand."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from synth.core.errors import SynthError

MAX_BYTES = 2**20
MAX_DEPTH = 32
MAX_VALUES = 200_000  # counted with aliases expanded

_INT = "tag:yaml.org,2002:int"
_FLOAT = "tag:yaml.org,2002:float"
_BOOL = "tag:yaml.org,2002:bool"
_MERGE = "tag:yaml.org,2002:merge"
# YAML 1.1 reads 14:30 as 870, 010 as 8, `no` as false and 1e-3 as text. These rules are 1.2's.
_SCALARS = {
    _BOOL: r"true|True|TRUE|false|False|FALSE",
    _INT: r"[-+]?[0-9][0-9_]*",
    _FLOAT: r"[-+]?((\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|\.inf)",
    "tag:yaml.org,2002:null": r"~|null|Null|NULL|",
    _MERGE: r"<<",
}


class _Loader(yaml.SafeLoader):
    """The safe loader, which also refuses repeated keys and documents past the limits."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def __init__(self, text: str | bytes) -> None:
        super().__init__(text)
        self._depth = 0
        self._extents: dict[int, tuple[int, int]] = {}  # values in a node, and levels below it

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise yaml.YAMLError(f"it nests more than {MAX_DEPTH} levels deep")
        is_alias = self.check_event(yaml.AliasEvent)
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if not is_alias:
            self._measure(node)
        elif id(node) not in self._extents:
            raise yaml.YAMLError("an alias refers to itself")
        return node

    def _measure(self, node: yaml.Node) -> None:
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            self._refuse_repeats([key for key, _ in node.value if key.tag != _MERGE])
            children = [child for pair in node.value for child in pair]
        extents = [self._extents[id(child)] for child in children]
        values = 1 + sum(values for values, _ in extents)
        levels = 1 + max((levels for _, levels in extents), default=0)
        if values > MAX_VALUES or levels > MAX_DEPTH:
            raise yaml.YAMLError(f"it expands past {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        self._extents[id(node)] = values, levels

    def _refuse_repeats(self, keys: list[yaml.Node]) -> None:
        seen = set()
        for node in keys:
            if isinstance(key := self.construct_object(node), Hashable):
                if key in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key '{key}' is given twice", problem_mark=node.start_mark
                    )
                seen.add(key)


for _tag, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(_tag, re.compile(f"^(?:{_pattern})$"), None)
_Loader.add_constructor(_INT, lambda _, node: int(node.value))


def parse_yaml(text: str | bytes, origin: str) -> Any:
    """Parse one document. `origin` names it in messages."""
    if len(text) > MAX_BYTES:
        raise SynthError(f"{origin} is larger than {MAX_BYTES >> 20} MiB, the limit for YAML.")
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        raise SynthError(f"{origin}{line}: not valid YAML: {error.problem}.{hint}") from error
    except yaml.reader.ReaderError as error:
        raise SynthError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from error
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:
        raise SynthError(f"{origin} cannot be read as YAML: {error}.") from error


def load_yaml(path: Path) -> dict[Any, Any]:
    """Read a file of `key: value` lines. An empty file gives an empty mapping."""
    try:
        with path.open("rb") as file:
            content = parse_yaml(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise SynthError(f"Cannot read {path}: {error.strerror}.") from error
    if content is not None and not isinstance(content, dict):
        raise SynthError(f"{path} must hold `key: value` lines.")
    return content or {}
