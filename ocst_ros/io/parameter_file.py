"""ROS 2 parameter files, read without ROS, so that the node and the commands take the same file alike."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

NODE_NAME = "ocst_tracker"
MAX_BYTES = 1 << 20
_PARAMETERS_KEY = "ros__parameters"


class NotForThisNodeError(ValueError):
    """The file is readable, but none of its sections names the node."""


class _Loader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="ROS does not allow aliases", problem_mark=self.peek_event().start_mark)
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        # ROS merges the sections of a name that comes twice, where PyYAML would keep only the last.
        mapping: dict[str, Any] = {}
        for key, value in self.construct_pairs(node, deep=True):
            mapping[str(key)] = _merged(mapping.get(str(key)), value)
        return mapping


# launch_ros writes a list in `parameters=[{...}]` with this tag.
_Loader.add_constructor("tag:yaml.org,2002:python/tuple", _Loader.construct_yaml_seq)
# ROS reads 1e-3 as a number; YAML 1.1 asks for a point and a sign.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


def read_parameters(path: str | Path, node_name: str = NODE_NAME, namespace: str = "") -> dict[str, Any]:
    """What the file sets for this node, unchecked; a later section wins. Raises ValueError naming the cause."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot read the parameter file {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise ValueError(f"the parameter file {path} is over the limit of {MAX_BYTES >> 20} MB")
    sections = list(_sections(parse_yaml(data, f"the parameter file {path}"), ""))
    layout = f"put the settings under '/**:' and then '{_PARAMETERS_KEY}:'"
    if not sections:
        raise ValueError(f"the parameter file {path} has no '{_PARAMETERS_KEY}' section; {layout}")
    full_name = _absolute(f"{namespace}/{node_name}")
    applying = [values or {} for pattern, values in sections if names_node(pattern, full_name)]
    if not applying:
        names = ", ".join(pattern for pattern, _ in sections)
        raise NotForThisNodeError(f"the parameter file {path} does not apply to {full_name}, only to {names}; {layout}")
    if not all(isinstance(values, dict) for values in applying):
        raise ValueError(f"in the parameter file {path}, '{_PARAMETERS_KEY}' must hold lines of 'name: value'")
    return {name: "" if value is None else value for values in applying for name, value in values.items()}


def parse_yaml(text: bytes | str, source: str) -> Any:
    """The value of a YAML document, or a ValueError of one line that begins with `source`."""
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"{source} is not valid YAML{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise ValueError(f"{source} is not valid YAML: {str(error).splitlines()[0]}") from None


def names_node(pattern: str, full_name: str) -> bool:
    """Whether a section's name covers a node: `*` stands for one part of its name and `**` for any number."""
    wildcards = {"*": "/[^/]+", "**": "(/[^/]+)*"}
    parts = (wildcards.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part)
    return re.fullmatch("".join(parts), full_name) is not None


def _sections(tree: Any, name: str) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if key != _PARAMETERS_KEY:
            yield from _sections(value, f"{name}/{key}")
        elif name:
            yield _absolute(name), value


def _absolute(name: str) -> str:
    return re.sub("/+", "/", "/" + name)


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}
