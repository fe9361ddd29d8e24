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


def profile_environment() -> dict[str, str]:
    """The variable that selects our Fast DDS profile, or nothing if the user has configured Fast DDS."""
    variables = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
    files = ("DEFAULT_FASTDDS_PROFILES.xml", "DEFAULT_FASTRTPS_PROFILES.xml")
    if any(map(os.environ.get, variables)) or any(Path(name).exists() for name in files):
        return {}
    # Kilted (rclpy 9) renamed the variable, and warns of the old name.
    is_renamed = int(metadata.version("rclpy").partition(".")[0]) >= 9
    return {variables[0] if is_renamed else variables[1]: str(PROFILE)}


@contextlib.contextmanager
def private_domain() -> Iterator[None]:
    """Within it, ROS starts in an unused domain that stays on this machine, here and in child processes."""
    domain, reservation = _reserve_domain()
    before = dict(os.environ)
    try:
        for route_to_other_hosts in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
            os.environ.pop(route_to_other_hosts, None)
        os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
        reservation.close()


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
