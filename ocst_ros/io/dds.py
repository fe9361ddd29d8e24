"""The environment that DDS reads as a process starts ROS: which domain, how far it reaches, which profile."""

import contextlib
import os
import random
import socket
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

PROFILE = Path(__file__).with_name("fastdds.xml")
# Higher domains have ports in Linux's ephemeral range; 0 is everybody's default.
DOMAINS = range(1, 102)
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
# The beginnings of their names. Without RMW_IMPLEMENTATION, ROS takes its default, which heeds the discovery range.
_MIDDLEWARE_SETTINGS = (
    *("RMW_", "FASTDDS_", "FASTRTPS_", "CYCLONEDDS_", "ZENOH_"),
    *("ROS_DISCOVERY_SERVER", "ROS_SUPER_CLIENT", "ROS_STATIC_PEERS", "ROS2_EASY_MODE"),
)


def profile_environment() -> dict[str, str]:
    """The variable that selects our Fast DDS profile, or nothing if the user has configured Fast DDS."""
    variables = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    files = ("DEFAULT_FASTDDS_PROFILES.xml", "DEFAULT_FASTRTPS_PROFILES.xml")
    if any(map(os.environ.get, variables)) or any(Path(name).exists() for name in files):
        return {}
    return our_profile()


def our_profile() -> dict[str, str]:
    # Kilted (rclpy 9) renamed the variable, and warns of the old name.
    is_renamed = int(metadata.version("rclpy").partition(".")[0]) >= 9
    return {_PROFILE_VARIABLES[is_renamed]: str(PROFILE)}


@contextlib.contextmanager
def private_environment() -> Iterator[dict[str, str]]:
    """The environment for new processes whose ROS stays on this machine, in a domain that is reserved meanwhile.

    None of the user's middleware settings is passed on, since any of them may name a server or another host.
    """
    domain, reservation = _reserve_domain()
    with reservation:
        environment = {name: value for name, value in os.environ.items() if not name.startswith(_MIDDLEWARE_SETTINGS)}
        environment |= {
            "ROS_DOMAIN_ID": str(domain),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "SKIP_DEFAULT_XML_FILE": "1",  # a Fast DDS profile in the working folder
        }
        if os.environ.get("ROS_DISTRO") == "humble":
            environment["ROS_LOCALHOST_ONLY"] = "1"
        yield environment


def _reserve_domain() -> tuple[int, socket.socket]:
    for domain in random.SystemRandom().sample(DOMAINS, len(DOMAINS)):
        # By the RTPS port rule, a domain's first participant holds this UDP port. Its TCP twin is our lock.
        address = ("127.0.0.1", 7410 + 250 * domain)
        reservation = socket.socket()
        try:
            reservation.bind(address)
            with socket.socket(type=socket.SOCK_DGRAM) as probe:
                probe.bind(address)
        except OSError:
            reservation.close()
        else:
            return domain, reservation
    raise OSError("no ROS domain is free on this machine's loopback interface")
