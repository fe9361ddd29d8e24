import runpy
from pathlib import Path

from ocst_ros.io.parameter_file import read_parameters
from ocst_ros.stream.settings import PARAMETERS

ROOT = Path(__file__).parents[2]
GENERATOR = runpy.run_path(str(ROOT / "config/generate.py"))
REMEDY = "run `python config/generate.py`"


def test_the_default_file_holds_the_defaults_under_any_name():
    values = read_parameters(ROOT / "config/default.yaml", "renamed", "/drone")
    assert values == {name: setting.default for name, setting in PARAMETERS.items()}, REMEDY
    assert (ROOT / "config/default.yaml").read_text("utf-8") == GENERATOR["parameter_file"](), REMEDY


def test_the_reference_lists_every_parameter():
    page = (ROOT / "docs/node.md").read_text("utf-8")
    assert all(f"| `{name}` |" in page for name in PARAMETERS) and page == GENERATOR["with_table"](page), REMEDY
