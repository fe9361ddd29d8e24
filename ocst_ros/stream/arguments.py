"""The parameters on the node's command line.

They are read here, and rclpy is handed the values. Its own reader dies on a list that mixes integers with floats, says
nothing of a misspelt name or of a file meant for another node, and lets a file's named section beat a later `-p`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ocst_ros.io.parameter_file import NotForThisNodeError, names_node, parse_value, read_parameters
from ocst_ros.stream.settings import PARAMETERS, checked_parameter, is_ros_parameter

_PARAMETER_OPTIONS = ("-p", "--param", "--params-file")


class Arguments(NamedTuple):
    for_rclpy: list[str]
    parameter_options: list[tuple[str, str]]

    @classmethod
    def parse(cls, words: Sequence[str]) -> "Arguments":
        for_rclpy, options = [], []
        remaining = iter(words)
        for word in remaining:
            if word in _PARAMETER_OPTIONS:
                options.append((word, next(remaining, "")))
            else:
                for_rclpy.append(word)
        return cls(for_rclpy, options)

    def remaps(self, topic: str) -> bool:
        return any(word.partition(":=")[0].split(":")[-1] == topic for word in self.for_rclpy if ":=" in word)

    def parameters(self, node_name: str, namespace: str, warn: Callable[[str], object]) -> dict[str, Any]:
        """The checked values for this node; a later one wins.

        A wrong value or an unreadable file raises ValueError. What may be meant for another node, and a bad
        `initial_box`, which leaves the node safely without a target, go to `warn`.
        """
        given = {name: (value, source) for name, value, source in self._given(node_name, namespace, warn)}
        values = {}
        for name, (value, source) in given.items():
            try:
                values[name] = value if is_ros_parameter(name) else checked_parameter(name, value)
            except ValueError as error:
                if name in PARAMETERS and name != "initial_box":
                    raise ValueError(f"{source}: {error}") from None
                warn(f"{source}: {error}")
        return values

    def _given(self, node_name: str, namespace: str, warn: Callable[[str], object]) -> Iterator[tuple[str, Any, str]]:
        for option, text in self.parameter_options:
            if option == "--params-file":
                try:
                    yield from ((*entry, text) for entry in read_parameters(text, node_name, namespace).items())
                except NotForThisNodeError as error:
                    warn(str(error))
                continue
            source = f"{option} {text}"
            target, separator, value = text.partition(":=")
            if not separator:
                raise ValueError(f"{source}: a parameter is given as name:=value")
            node, _, name = target.rpartition(":")
            if node in ("", node_name) or names_node(node, f"{namespace.rstrip('/')}/{node_name}"):
                yield name, parse_value(value, source), source
