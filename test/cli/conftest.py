from pathlib import Path

import pytest
from recorded import Make, images, write_bag
from track_runs import COUNT

from ocst_ros.cli.main import main
from ocst_ros.warm_up import warm_up


@pytest.fixture
def ocst(tmp_path, monkeypatch, capfd):
    """Runs `ocst track` in a folder that holds the bag "clip"; gives the status, stdout and the lines of stderr."""
    warm_up()
    monkeypatch.chdir(tmp_path)
    write_bag(Path("clip"), Make().camera(images(COUNT)))

    def run(*arguments):
        capfd.readouterr()
        try:
            status = main(["track", *map(str, arguments)])
        except SystemExit as usage:
            status = usage.code
        out, err = capfd.readouterr()
        return status, out, err.splitlines()

    return run
