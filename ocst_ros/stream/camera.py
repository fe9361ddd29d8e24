"""The camera's topics, and whether and why it has fallen silent."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from ocst_ros.io.ros_messages import COMPRESSED_TYPE, IMAGE_TYPES, RAW_TYPE

TRANSPORTS = {"raw": RAW_TYPE, "compressed": COMPRESSED_TYPE}


def transport_topic(image_topic: str, transport: str) -> str:
    return image_topic if transport == "raw" else image_topic.removesuffix("/compressed") + "/compressed"


def sibling_camera_info(image_topic: str) -> str:
    base = re.sub("/(compressed|ffmpeg|foxglove)$", "", image_topic)  # as image_transport's plugins name their topics
    return posixpath.join(posixpath.dirname(base), "camera_info")


def silence_cause(topic: str, transport: str, published: Mapping[str, Sequence[str]], is_reliable: bool) -> str:
    """The likely reason that nothing comes on `topic`. `published` gives the types of the topics with a publisher."""
    if TRANSPORTS[transport] in published.get(topic, ()):
        if is_reliable:
            return "it has a publisher, so the camera has stalled or the bag is paused without use_sim_time"
        return "its publisher is best effort, which drops large images, or has stalled; see docs/troubleshooting.md"
    base = topic.removesuffix("/compressed")
    for other, other_topic in (("raw", base), ("compressed", topic), ("compressed", f"{base}/compressed")):
        if TRANSPORTS[other] in published.get(other_topic, ()):
            return f"{other_topic} carries {TRANSPORTS[other]}; set image_transport:={other}"
    if topic in published:
        return f"it carries {', '.join(published[topic])}, not {TRANSPORTS[transport]}"
    cameras = sorted(name for name, types in published.items() if set(types) & set(IMAGE_TYPES))
    if cameras:
        return f"nothing publishes it; remap 'image' (image_topic:= in the launch file) to {' or '.join(cameras[:8])}"
    return "nothing publishes it, nor any other image; start the camera, and check that ROS_DOMAIN_ID is the same"


class Watchdog:
    """Measures the time since the last usable image, in seconds.

    It goes by simulated time where there is any, so a paused bag is not a dead camera. A simulated time of 0
    means that there is none.
    """

    def __init__(self) -> None:
        self._fed: tuple[float, float] | None = None

    def feed(self, steady: float, simulated: float) -> None:
        self._fed = steady, simulated

    def has_expired(self, steady: float, simulated: float, timeout: float) -> bool:
        if self._fed is None:
            return True
        fed_steady, fed_simulated = self._fed
        if not simulated:
            has_expired = steady - fed_steady > timeout
        else:
            if not 0 < fed_simulated <= simulated:  # The clock has only now started, or has jumped back.
                self._fed = fed_steady, simulated
            has_expired = simulated - self._fed[1] > timeout
        if has_expired:
            self._fed = None
        return has_expired
