"""ROS 2 parameter files, read without ROS, so that the node and the commands take the same file alike.

Like rcl, this walks libyaml's events and types the values by rules of its own, which are not YAML's. Unlike rcl, it
takes a blank value and a list that mixes integers with floats.
"""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

NODE_NAME = "ocst_tracker"
MAX_BYTES = 1 << 20
MAX_DEPTH = 100
_PARAMETERS_KEY = "ros__parameters"
_WORDS = {
    spelling: value
    for words, value in (("y yes true on", True), ("n no false off", False), ("null ~", ""))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}

Keys = tuple[str, ...]


class NotForThisNodeError(ValueError):
    """The file is readable, but none of its sections names the node."""


def read_parameters(path: str | Path, node_name: str = NODE_NAME, namespace: str = "") -> dict[str, Any]:
    """What the file sets for this node, unchecked; a later value wins. Raises ValueError naming the cause.

    The keys of a nested parameter are joined by dots.
    """
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot read the parameter file {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise ValueError(f"the parameter file {path} is over the limit of {MAX_BYTES >> 20} MB")
    sections: dict[str, bool] = {}
    full_name, values = _absolute(f"{namespace}/{node_name}"), {}
    for keys, value in _entries(data, f"the parameter file {path}"):
        if _PARAMETERS_KEY not in keys[1:]:
            continue
        split = keys.index(_PARAMETERS_KEY, 1)
        section, name = _absolute("/".join(keys[:split])), ".".join(keys[split + 1 :])
        sections[section] = names_node(section, full_name)
        if sections[section] and name:
            values[name] = value
        elif sections[section] and value != "":
            raise ValueError(f"in the parameter file {path}, '{_PARAMETERS_KEY}' must hold lines of 'name: value'")
    layout = f"put the settings under '/**:' and then '{_PARAMETERS_KEY}:'"
    if not sections:
        raise ValueError(f"the parameter file {path} has no '{_PARAMETERS_KEY}' section; {layout}")
    if not any(sections.values()):
        names = ", ".join(sections)
        raise NotForThisNodeError(f"the parameter file {path} does not apply to {full_name}, only to {names}; {layout}")
    return values


def parse_value(text: str, source: str) -> Any:
    """The value in `-p name:=value`, or a ValueError of one line that begins with `source`."""
    keys, value = next(iter(_entries(text.encode(errors="surrogateescape"), source)), ((), ""))
    if keys:
        raise ValueError(f"{source} is a mapping, not a value; put text that holds ': ' in quotes")
    return value


def names_node(pattern: str, full_name: str) -> bool:
    """Whether a section's name covers a node: `*` stands for one part of its name and `**` for any number."""
    wildcards = {"*": "/[^/]+", "**": "(/[^/]+)*"}
    parts = (wildcards.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part)
    return re.fullmatch("".join(parts), full_name) is not None


def _entries(data: bytes, source: str) -> list[tuple[Keys, Any]]:
    """Each value of every document, in order, with the keys that lead to it."""
    events = yaml.parse(data, yaml.CBaseLoader)
    try:
        return [entry for event in events if isinstance(event, yaml.NodeEvent) for entry in _walk(event, events, ())]
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"{source} is not valid YAML{line}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise ValueError(f"{source} is not valid YAML: {str(error).splitlines()[0]}") from None


def _walk(first: Any, events: Iterator[Any], keys: Keys, depth: int = 0) -> list[tuple[Keys, Any]]:
    """The entries of the node that begins with the event `first`. An empty mapping counts as a blank value."""
    if isinstance(first, yaml.AliasEvent):
        raise _refusal("ROS does not allow aliases", first)
    if isinstance(first, yaml.ScalarEvent):
        is_text = first.style in ("'", '"') or first.tag == "tag:yaml.org,2002:str"
        return [(keys, first.value if is_text else _typed(first.value))]
    if depth > MAX_DEPTH:
        raise _refusal(f"it is nested over {MAX_DEPTH} deep", first)
    entries = []
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        if isinstance(first, yaml.SequenceStartEvent):
            entries += _walk(event, events, keys, depth + 1)
        elif isinstance(event, yaml.ScalarEvent):
            entries += _walk(next(events), events, (*keys, event.value), depth + 1)
        else:
            raise _refusal("a key must be plain text", event)
    if isinstance(first, yaml.SequenceStartEvent):
        return [(keys, [value for _, value in entries])]
    return entries or [(keys, "")]


def _refusal(problem: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _typed(text: str) -> Any:
    """As rcl does: a truth value, else a whole number as C's strtoll reads it, else a float, else text."""
    if text in _WORDS:
        return _WORDS[text]
    for pattern, base in (("0[0-7]*", 8), ("0[xX][0-9a-fA-F]+", 16), ("[1-9][0-9]*", 10)):
        if len(text) < 100 and re.fullmatch(f"[-+]?{pattern}", text) and -(2**63) <= int(text, base) < 2**63:
            return int(text, base)
    if text.isascii() and "_" not in text:  # Python's floats allow more than C's.
        with contextlib.suppress(ValueError):
            return float(re.sub(r"(?i)\.(inf|nan)$", r"\1", text))
    return text


def _absolute(name: str) -> str:
    return re.sub("/+", "/", "/" + name)
