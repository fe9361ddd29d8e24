"""The environment that DDS reads as a process starts ROS: which domain, how far it reaches, which profile."""

import os
import random
import socket

# Higher domains have ports in Linux's ephemeral range; 0 is everybody's default.
DOMAINS = range(1, 102)


def isolate() -> socket.socket:
    """Move this process and its children to an unused domain that stays on this machine.

    The domain is reserved against other callers until the returned socket is closed.
    """
    domain, reservation = _reserve_domain()
    for route_to_other_hosts in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(route_to_other_hosts, None)
    os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    return reservation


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
