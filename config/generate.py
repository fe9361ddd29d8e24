"""Rewrites config/default.yaml and the table of parameters in docs/node.md from the settings' declarations."""

import json
import re
import textwrap
from pathlib import Path

from ocst_ros.settings import Setting
from ocst_ros.stream.settings import PARAMETERS

ROOT = Path(__file__).resolve().parents[1]
ROS_TYPES = {bool: "bool", int: "integer", float: "double", str: "string"}
HEADING = """\
# Every parameter of the tracker node, at its default. Copy this file and keep the lines that you change.
# '/**' makes it apply under any node name and namespace. Written by config/generate.py.
/**:
  ros__parameters:"""


def parameter_file() -> str:
    blocks = []
    for name, setting in PARAMETERS.items():
        allowed = f" ({setting.allowed})" if setting.limits or setting.choices else ""
        comment = textwrap.wrap(setting.description + allowed, 110, initial_indent="    # ", subsequent_indent="    # ")
        blocks.append("\n".join([*comment, f"    {name}: {json.dumps(setting.default)}\n"]))
    return HEADING + "\n" + "\n".join(blocks)


def _row(setting: Setting) -> str:
    allowed = "{:g} to {:g}".format(*setting.limits) if setting.limits else ", ".join(setting.choices)
    cells = f"`{setting.name}`", ROS_TYPES[type(setting.default)], f"`{json.dumps(setting.default)}`", allowed
    return f"| {' | '.join(cells)} |\n"


def with_table(page: str) -> str:
    rows = map(_row, PARAMETERS.values())
    return re.sub(r"(\| parameter \| type .*\n.*\n)(\|.*\n)*", lambda table: table[1] + "".join(rows), page)


if __name__ == "__main__":
    (ROOT / "config/default.yaml").write_text(parameter_file(), "utf-8")
    reference = ROOT / "docs/node.md"
    reference.write_text(with_table(reference.read_text("utf-8")), "utf-8")
