"""Timing whole commands, and watching the memory of the processes that they start."""

import os
import platform
import re
import shutil
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parents[1]
RUNNER = [sys.executable, "-m", "runner"]


class Timed(NamedTuple):
    seconds: float
    peaks: dict[str, int]
    """The most bytes that any one compute process, node and client held."""


def peak_bytes(pid: int) -> int:
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def timed(
    *command: object, cores: set[int] | None = None, statuses: tuple[int, ...] = (0,)
) -> Timed:
    pinned = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
    peaks: dict[str, int] = defaultdict(int)
    is_over = threading.Event()

    def watch() -> None:
        while not is_over.wait(1):
            with suppress(psutil.Error, OSError, TypeError):
                root = psutil.Process(process.pid)
                for member in (root, *root.children(recursive=True)):
                    words = " ".join(member.cmdline())
                    kind = (
                        "compute"
                        if "spawn_main" in words
                        else "node"
                        if "runner.node" in words
                        else "client"
                    )
                    peaks[kind] = max(peaks[kind], peak_bytes(member.pid))

    began = time.perf_counter()
    process = subprocess.Popen(
        [*pinned, *map(str, command)],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    threading.Thread(target=watch, daemon=True).start()
    output = process.communicate()[0]
    seconds = time.perf_counter() - began
    is_over.set()
    if process.returncode not in statuses:
        sys.exit(f"{command} failed:\n{output}")
    return Timed(seconds, peaks)


def write_job(folder: Path, lines: list[tuple[str, object]], settings: str = "") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "list.txt").write_text("".join(f"{what}\t{source}\n" for what, source in lines))
    (spec := folder / "job.yaml").write_text(
        f"input: list.txt\noutput: out/report.html\n{settings}"
    )
    return spec


def forget_results() -> None:
    """The stored results and documents go; prepared models stay."""
    store = Path(os.environ["RUNNER_HOME"], "local/store")
    for part in ("results", "scratch", "seen"):
        shutil.rmtree(store / part, ignore_errors=True)
    os.sync()


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_head(*titles: str) -> None:
    machine = f"{os.process_cpu_count()} cores, {platform.machine()}"
    print(f"{machine}, Python {platform.python_version()}\n")
    print_row(*titles)
    print_row(*["---"] * len(titles))
