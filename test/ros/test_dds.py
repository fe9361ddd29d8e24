import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ocst_ros.io import dds

PEER = Path(__file__).with_name("dds_peer.py")
ALL_FRAMES = 20
FULL_HD = 1920 * 1080 * 3
OWN_SETTINGS = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
# A host has shared memory and an identity of its own.
AS_HOST = """mount -t tmpfs tmpfs /dev/shm
if [ -e /etc/machine-id ]; then printf %032d $$ > /dev/shm/id; mount --bind /dev/shm/id /etc/machine-id; fi
exec "$@"
"""


@pytest.fixture(autouse=True)
def no_profile_of_the_user(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in OWN_SETTINGS:
        monkeypatch.delenv(name, raising=False)


def frames_delivered(size, seconds=30, prefixes=((), ()), **variables):
    environment = os.environ | dds.profile_environment() | variables
    sender, receiver = ([*prefix, sys.executable, PEER] for prefix in prefixes)
    with subprocess.Popen([*receiver, "receive", "0", "120"], env=environment, stdout=subprocess.PIPE) as other:
        try:
            assert other.stdout.readline() == b"ready\n"
            return int(subprocess.check_output([*sender, "send", str(size), str(seconds)], env=environment))
        finally:
            other.terminate()


@pytest.fixture(scope="module")
def two_hosts():
    """Command prefixes for two network namespaces that are joined to each other and to nothing else."""
    names = [f"ocst{os.getpid()}{side}" for side in "ab"]
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", names[0]]).returncode:
        pytest.skip("making network namespaces needs root and iproute2")
    commands = [f"netns add {names[1]}", f"-n {names[0]} link add wire type veth peer name wire netns {names[1]}"]
    for number, name in enumerate(names, 1):
        commands += [f"-n {name} address add 192.0.2.{number}/24 dev wire"]
        commands += [f"-n {name} link set {link} up" for link in ("lo", "wire")]
    try:
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)
        # Fast DDS ignores an interface that is not running yet.
        deadline = time.monotonic() + 30
        for name in names:
            while b"state UP" not in subprocess.check_output(["ip", "-n", name, "link", "show", "wire"]):
                assert time.monotonic() < deadline
        yield [("ip", "netns", "exec", name, "unshare", "--mount", "sh", "-ec", AS_HOST, "sh") for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


@pytest.mark.ros
def test_best_effort_1080p_arrives_whole():
    with dds.private_environment() as environment:
        assert frames_delivered(FULL_HD, **environment) == ALL_FRAMES


@pytest.mark.ros
def test_other_hosts_are_still_reached(two_hosts):
    everywhere = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_LOCALHOST_ONLY": "0"}
    assert frames_delivered(1000, prefixes=two_hosts, **everywhere) == ALL_FRAMES


@pytest.mark.ros
def test_localhost_discovery_still_keeps_other_hosts_out(two_hosts):
    assert frames_delivered(1000, seconds=4, prefixes=two_hosts) == 0


@pytest.mark.parametrize("variable", OWN_SETTINGS)
def test_the_users_variable_wins(monkeypatch, variable):
    monkeypatch.setenv(variable, "mine")
    assert dds.profile_environment() == {}


@pytest.mark.parametrize("name", ["DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml"])
def test_the_users_profile_in_the_working_folder_wins(name):
    Path(name).touch()
    assert dds.profile_environment() == {}


def test_a_private_environment_has_none_of_the_users_ways_to_other_hosts(monkeypatch):
    ways = {"ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE", "FASTDDS_ENVIRONMENT_FILE", *OWN_SETTINGS}
    ways |= {"CYCLONEDDS_URI", "RMW_IMPLEMENTATION", "ZENOH_SESSION_CONFIG_URI"}
    for name in ways:
        monkeypatch.setenv(name, "127.0.0.1")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    with dds.private_environment() as environment:
        assert environment["ROS_DOMAIN_ID"] not in ("0", os.environ["ROS_DOMAIN_ID"])
        assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert not ways & environment.keys() and environment["PATH"] == os.environ["PATH"]


def test_a_domain_that_is_reserved_or_in_use_is_not_taken(monkeypatch):
    with dds.private_environment() as environment:
        domain = int(environment["ROS_DOMAIN_ID"])
        monkeypatch.setattr(dds, "DOMAINS", [domain])
        with pytest.raises(OSError, match="no ROS domain is free"), dds.private_environment():
            pass
    with socket.socket(type=socket.SOCK_DGRAM) as participant:
        participant.bind(("127.0.0.1", 7410 + 250 * domain))
        with pytest.raises(OSError, match="no ROS domain is free"), dds.private_environment():
            pass
