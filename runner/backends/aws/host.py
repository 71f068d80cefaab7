"""An EC2 instance, as the node on it sees it."""

import os
import socket
from contextlib import suppress
from functools import cached_property

import urllib3

from runner.backends.machine import machine_cores, usable_memory

METADATA_SERVICE = "http://169.254.169.254"


def metadata(path: str) -> str | None:
    """IMDSv2, under the same variables as the AWS SDKs. A fresh token each time never expires."""
    endpoint = os.environ.get("AWS_EC2_METADATA_SERVICE_ENDPOINT")
    if not endpoint and os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() == "true":
        return None
    base = (endpoint or METADATA_SERVICE).rstrip("/") + "/latest"
    with suppress(urllib3.exceptions.HTTPError):
        lifetime = {"X-aws-ec2-metadata-token-ttl-seconds": "60"}
        token = urllib3.request("PUT", f"{base}/api/token", headers=lifetime, timeout=1).data
        proof = {"X-aws-ec2-metadata-token": token.decode()}
        reply = urllib3.request("GET", f"{base}/meta-data/{path}", headers=proof, timeout=1)
        if reply.status == 200:
            return reply.data.decode()
    return None


class Ec2Host:
    @cached_property
    def id(self) -> str:
        return metadata("instance-id") or socket.gethostname()

    def heartbeat(self) -> None:
        """systemd's watchdog restarts a node that stops doing this."""
        if address := os.environ.get("NOTIFY_SOCKET"):
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifier:
                notifier.sendto(b"WATCHDOG=1", address.replace("@", "\0", address[0] == "@"))

    def share(self) -> tuple[int, int]:
        return machine_cores(), usable_memory()

    def is_being_reclaimed(self) -> bool:
        return metadata("spot/instance-action") is not None
