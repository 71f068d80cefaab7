"""Node processes, each known by a file that it keeps locked for as long as it lives.

A lock, unlike a process id, cannot be inherited by a stranger after a crash or a reboot.
"""

import fcntl
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from runner.paths import home
from runner.protocol import NodeSettings

FROZEN_SECONDS = 40
STOP_SECONDS = 10

_children: list[subprocess.Popen[bytes]] = []


class Process(NamedTuple):
    path: Path

    @property
    def role(self) -> str:
        return self.path.stem

    @property
    def pid(self) -> int:
        return int(self.path.suffix[1:])

    def is_alive(self) -> bool:
        try:
            with self.path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def beat(self) -> None:
        # The monotonic clock stands still while a laptop sleeps, so waking looks like no freeze.
        with suppress(FileNotFoundError):
            os.utime(self.path, (0, time.monotonic()))

    def is_frozen(self) -> bool:
        with suppress(FileNotFoundError):
            return time.monotonic() - self.path.stat().st_mtime > FROZEN_SECONDS
        return False

    def ask_to_stop(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGTERM)
            os.kill(self.pid, signal.SIGCONT)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)


def registered(folder: Path, role: str) -> list[Process]:
    _children[:] = [child for child in _children if child.poll() is None]
    return sorted(map(Process, folder.glob(f"{role}.*")), key=lambda process: process.pid)


def living(folder: Path, role: str) -> list[Process]:
    return [process for process in registered(folder, role) if process.is_alive()]


def spawn(folder: Path, settings: NodeSettings) -> None:
    """The caller holds the fleet's lock."""
    unnamed = folder / "starting"
    with unnamed.open("wb") as claim, (folder / "stderr.log").open("ab") as log:
        fcntl.flock(claim, fcntl.LOCK_EX)
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "runner.node", "-"],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=home(),
            env=os.environ | {"RUNNER_HOME": str(home())},
            pass_fds=[claim.fileno()],
            start_new_session=True,  # Ctrl-C and a closed terminal are for the client alone.
        )
        _children.append(child)
        Process(unnamed).beat()
        unnamed.rename(folder / f"{settings.role}.{child.pid}")
        assert child.stdin
        with child.stdin:
            child.stdin.write(msgspec.json.encode(settings))


def stop(processes: list[Process]) -> None:
    """Return when they are gone: by their own hand if they can, by force if not."""
    remaining = [process for process in processes if process.is_alive()]
    for process in remaining:
        process.ask_to_stop()
    force_at = time.monotonic() + STOP_SECONDS
    while remaining := [process for process in remaining if process.is_alive()]:
        if time.monotonic() > force_at:
            for process in remaining:
                process.kill()
        time.sleep(0.005)
    for child in _children:
        if any(child.pid == process.pid for process in processes):
            child.wait()
