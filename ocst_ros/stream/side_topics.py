"""Which of a recording's other topics go to the tracker, in a replay and in `ocst track`."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from ocst_ros.io.ros_messages import CAMERA_INFO_TYPE, DETECTIONS_TYPE, ROI_TYPE
from ocst_ros.stream.camera import sibling_camera_info

if TYPE_CHECKING:  # Too slow to import for `--help`.
    from ocst_ros.io.recordings import Recording

SIDE_OPTIONS = {ROI_TYPE: "--roi-topic", DETECTIONS_TYPE: "--detections-topic", CAMERA_INFO_TYPE: "--camera-info-topic"}


def side_topics(
    recording: "Recording", chosen: Mapping[str, str | None], has_box: bool, preferred: Collection[str] = ()
) -> dict[str, str]:
    """The recording's ROI, detections and camera info topics, by type.

    `chosen` holds the user's choices by type; "none" leaves a type out. The bag's own targets are not used unasked
    when the user has given a box or named a topic of targets. Among several, one in `preferred` is taken.
    """
    has_target = has_box or any(chosen.get(kind) and not _is_none(chosen[kind]) for kind in (ROI_TYPE, DETECTIONS_TYPE))
    topics = {}
    for kind, option in SIDE_OPTIONS.items():
        choice = chosen.get(kind)
        if kind == CAMERA_INFO_TYPE:  # Another camera's calibration would give a wrong bearing.
            sibling = sibling_camera_info(recording.topic or "")
            offered = [name for name in recording.topics_of(kind) if name == sibling]
        else:  # A recorded target/bbox is an earlier run's answer.
            offered = [name for name in recording.topics_of(kind) if not (has_target or name.endswith("target/bbox"))]
        if _is_none(choice) or not (choice or offered):
            continue
        offered = [name for name in offered if name in preferred] or offered
        topics[kind] = recording.choose_topic((kind,), choice or (offered[0] if len(offered) == 1 else None), option)
    return topics


def _is_none(choice: str | None) -> bool:
    return choice is not None and choice.strip().lower() == "none"
