"""The manual agrees with the code, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

from ocst_ros.io.parameter_file import read_parameters
from ocst_ros.stream.active_track import Report
from ocst_ros.stream.health import Health
from ocst_ros.stream.position import Range
from ocst_ros.stream.settings import PARAMETERS

ROOT = Path(__file__).parents[1]
GENERATOR = runpy.run_path(str(ROOT / "config/generate.py"))
REMEDY = "run `python config/generate.py`"


def test_the_default_file_holds_the_defaults_under_any_name():
    values = read_parameters(ROOT / "config/default.yaml", "renamed", "/drone")
    assert values == {name: setting.default for name, setting in PARAMETERS.items()}, REMEDY
    assert (ROOT / "config/default.yaml").read_text("utf-8") == GENERATOR["parameter_file"](), REMEDY


def test_the_reference_lists_every_parameter():
    page = (ROOT / "docs/node.md").read_text("utf-8")
    assert all(f"| `{name}` |" in page for name in PARAMETERS) and page == GENERATOR["with_table"](page), REMEDY


def test_the_reference_lists_every_key_of_the_diagnostics():
    page = (ROOT / "docs/node.md").read_text("utf-8")
    assert [key for key in Health(0).status(Report(), Range(), "", 1).values if f"`{key}`" not in page] == []


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    targets = [(page.parent / name if name else page, anchor) for name, anchor in links]
    assert [(path, anchor) for path, anchor in targets if not path.exists() or anchor not in anchors(path)] == []


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if path.suffix == ".md" else []
    return {"", *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)}
