"""Options that commands share: a bag's topics, and the settings with the node's parameter file beneath them."""

import argparse
import contextlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from ocst_ros.settings import Setting, Value
from ocst_ros.stream.settings import PARAMETERS, checked_parameter, split_parameters
from ocst_ros.stream.side_topics import SIDE_OPTIONS


def add_topic_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "a bag's topics",
        "Each is found by itself if the bag has only one that fits. A recorded target/bbox is used only if it is "
        "named, and so are the ROI and the detections when a first box is given.",
    )
    group.add_argument("--topic", help="the images")
    for kind, option in SIDE_OPTIONS.items():
        group.add_argument(option, dest=kind, metavar="TOPIC", help=f"a topic of {kind}, or 'none' to leave it out")


def chosen_topics(options: argparse.Namespace) -> dict[str, str | None]:
    """By type, for `side_topics`."""
    return {kind: getattr(options, kind) for kind in SIDE_OPTIONS}


def add_setting_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    group = parser.add_argument_group("settings", "An option overrides the parameter file.")
    group.add_argument("--params-file", type=Path, metavar="FILE", help="the node's ROS parameter file")
    group.add_argument("--namespace", default="", metavar="NAME", help="the namespace that the node would run in")
    for name in names:
        setting = PARAMETERS[name]
        default = str(setting.default).lower() or "empty"
        group.add_argument(
            f"--{name.replace('_', '-')}",
            type=partial(_parsed, setting),
            metavar="VALUE",
            help=f"{setting.description} ({setting.allowed}; default {default})".replace("%", "%%"),
        )


def chosen_settings(options: argparse.Namespace) -> tuple[dict[str, Any], dict[str, Any]]:
    """Checked keywords for `Tracker` and for `NodeSettings`."""
    from ocst_ros.io.parameter_file import read_parameters

    from_file = read_parameters(options.params_file, namespace=options.namespace) if options.params_file else {}
    given = {name: value for name, value in vars(options).items() if name in PARAMETERS and value is not None}
    try:
        return split_parameters(from_file | given)
    except ValueError as error:
        raise ValueError(f"in {options.params_file}, {error}") from None


def frame_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a frame number: 0, 1, 2 and so on")
    return int(text)


def _parsed(setting: Setting, text: str) -> Value:
    value: object = text
    if isinstance(setting.default, bool):
        value = {"true": True, "false": False}.get(text.lower(), text)
    elif setting.limits:
        with contextlib.suppress(ValueError):
            value = float(text)
    try:
        return checked_parameter(setting.name, value)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
