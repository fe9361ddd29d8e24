"""A TrackManager with the real tracker, and the frames of `scene` to play to it."""

from types import SimpleNamespace as Message

from scene import ELSEWHERE, as_text, is_on, picture, walking

from ocst_ros import Tracker
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.track_manager import TrackManager

START = as_text(walking(0))


def stamp(index):
    return 100 * 10**9 + index * 33_333_333


def roi(box):
    return Message(x_offset=box[0], y_offset=box[1], width=box[2], height=box[3])


def manager(**settings):
    warnings = []
    made = TrackManager(Tracker(), NodeSettings(**settings), warnings.append)
    made.warnings = warnings
    return made


def play(subject, indices, is_visible=True, stamps=stamp):
    """The report on the last of these frames."""
    for index in indices:
        report = subject.see(picture(walking(index) if is_visible else None, ELSEWHERE), stamps(index))
    return report


def holds(report, box, track_id=1):
    return not report.lost and is_on(report.box, box) and report.track_id == track_id
