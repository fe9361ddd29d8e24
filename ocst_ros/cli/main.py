"""The `ocst` command. Each subcommand is a module with `add_arguments(parser)` and `run(options) -> int`."""

import argparse
import importlib
import io
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from ocst_ros.cli.errors import BAD_USAGE, FAILED, INTERRUPTED, cause, print_tracebacks
from ocst_ros.io.signals import interruptible

COMMANDS = {
    "demo": "run the real node on a generated clip, and save an annotated video",
    "track": "follow a target through a bag, a video or a folder of images; needs no ROS",
    "replay": "publish a bag, a video or a folder of images to a running node",
    "evaluate": "score trackers on labelled sequences in the OTB layout",
}


class _OneLineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_USAGE, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand. A ValueError or OSError from it is the user's to mend, and becomes one line."""
    arguments = sys.argv[1:] if arguments is None else arguments
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # It would add lines of its own to ours.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for file names that are not UTF-8

    parser = _OneLineParser(prog="ocst", description="Follow one target with OCST or CoRSVM.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in arguments[:1]:
            command = importlib.import_module(f"ocst_ros.cli.{name}")
            command.add_arguments(subparser)
            subparser.add_argument("--traceback", action="store_true", help="show where an error came from")
    options = parser.parse_args(_with_negative_values_attached(arguments))

    try:
        with interruptible():
            return command.run(options)
    except (KeyboardInterrupt, ValueError, OSError, MemoryError) as error:
        if options.traceback:
            print_tracebacks(error)
        print(f"ocst {options.command}: {cause(error)}", file=sys.stderr)
        return INTERRUPTED if isinstance(error, KeyboardInterrupt) else FAILED


def _with_negative_values_attached(arguments: Sequence[str]) -> list[str]:
    """argparse would take the value in `--box -5,10,40,40` for another option."""
    joined: list[str] = []
    for argument in arguments:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-\.?\d", argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


if __name__ == "__main__":
    sys.exit(main())
