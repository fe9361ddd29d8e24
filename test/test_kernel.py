"""The kernels' cache, as a power cut, an edit and a read-only install leave it."""

import os
import subprocess
import sys

import pytest

MODULE = """
from ocst_ros.kernel import kernel

@kernel("i8(i8)", "f8(f8)")
def double(value):
    return 2 * value

@kernel("i8(i8)")
def quadruple(value):
    return double(double(value))
"""
PROGRAM = """
from pathlib import Path
from ocst_ros.kernel import is_cached
was_cached = is_cached(Path("sums.py").absolute())
from sums import double, quadruple
print(quadruple(3), was_cached, not double.stats.cache_misses and not quadruple.stats.cache_misses)
"""
COMPILED, LOADED = "12 False False", "12 True True"


@pytest.fixture
def start(tmp_path):
    """Runs the kernels in a new process. Gives the result, whether a cache was expected and whether one was used."""
    (tmp_path / "sums.py").write_text(MODULE)

    def run(program=PROGRAM, **variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"} | variables
        return subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True
        ).strip()

    return run


def zero_the_code(data):
    start = data.index(b"\x7fELF") + 64 if sys.platform == "linux" else len(data) // 2
    return data[:start] + bytes(512) + data[start + 512 :]


def test_a_damaged_cache_is_compiled_again(start, tmp_path):
    assert start() == COMPILED
    for pattern, damage in [("*.nbi", lambda _: b""), ("*.1.nbc", zero_the_code), ("*.crc", lambda _: b"")]:
        file = min(tmp_path.glob(f"__pycache__/{pattern}"))
        file.write_bytes(damage(file.read_bytes()))
        assert start() == COMPILED, pattern
    assert start() == LOADED


def test_an_edited_kernel_is_compiled_again(start, tmp_path):
    assert start() == COMPILED
    (tmp_path / "sums.py").write_text(MODULE.replace("2 *", "3 *"))
    assert start() == "27 False False"


FILL = """
import os
from ocst_ros.kernel import fill_cache
os.sched_getaffinity = lambda _: {0, 1}
fill_cache("both")
"""


def test_workers_fill_the_cache_of_every_file(start, tmp_path):
    (tmp_path / "more_sums.py").write_text(MODULE)
    (tmp_path / "both.py").write_text("import more_sums, sums")
    assert start(FILL + PROGRAM) == start(PROGRAM.replace("sums", "more_sums")) == LOADED


def test_what_the_workers_fail_at_is_left_to_the_import(start):
    assert start(FILL + PROGRAM) == COMPILED  # there is no such module


def test_it_runs_with_nowhere_to_write(start, tmp_path):
    (tmp_path / "__pycache__").touch()  # A file in the way stops even root.
    assert start(XDG_CACHE_HOME=str(tmp_path / "__pycache__"), HOME=str(tmp_path / "__pycache__")) == COMPILED
