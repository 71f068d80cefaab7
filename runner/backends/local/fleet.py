"""A fleet of processes. Clients and workers replace a dead manager; the manager, dead workers."""

import os
import shutil
import time
from pathlib import Path

from filelock import FileLock

from runner.backends.local import processes
from runner.backends.local.errors import disk_errors
from runner.backends.local.queue import SqliteQueue
from runner.backends.protocols import Node
from runner.protocol import FleetSettings, NodeSettings, Role

ROLES: tuple[Role, ...] = ("manager", "worker")
DEATHS_WORTH_TELLING = 5


class ProcessFleet:
    def __init__(self, root: Path, name: str, generation: int) -> None:
        self.folder = root / f"{name}.{generation}"
        self.tasks = SqliteQueue(self.folder / "tasks.sqlite")
        self.results = SqliteQueue(self.folder / "results.sqlite")
        self._name, self._generation = name, generation
        self._lock = FileLock(root / f"{name}.lock", timeout=10)
        self._leaving: set[int] = set()
        self._deaths: list[float] = []

    @disk_errors()
    def start(self, settings: FleetSettings) -> None:
        with self._lock:
            self.tasks.create()
            self.results.create()
            self._keep("manager", 1)

    @disk_errors()
    def mend(self) -> None:
        """Mostly without the lock, since a frozen process may be holding that, or a queue."""
        for role in ROLES:
            for process in processes.living(self.folder, role):
                if process.is_frozen():
                    process.kill()
        if not processes.living(self.folder, "manager"):
            with self._lock:
                if self.tasks.path.exists():
                    self._keep("manager", 1)

    @disk_errors()
    def scale(self, workers: int, settings: FleetSettings) -> None:
        with self._lock:
            self._keep("worker", workers)

    def _keep(self, role: Role, count: int) -> None:
        healthy = []
        for process in processes.registered(self.folder, role):
            if not process.is_alive():
                process.path.unlink()
                if process.pid not in self._leaving:
                    self._deaths.append(time.monotonic())
            elif process.pid not in self._leaving:
                healthy.append(process)
        for process in healthy[count:]:
            self._leaving.add(process.pid)
            process.ask_to_stop()
        for _ in range(count - len(healthy)):
            processes.spawn(self.folder, NodeSettings(role, "local", self._name, self._generation))

    def is_alive(self) -> bool:
        return bool(self.nodes())

    @disk_errors()
    def nodes(self) -> list[Node]:
        return [
            Node(role, str(process.pid))
            for role in ROLES
            for process in processes.living(self.folder, role)
        ]

    def postpone_shutdown(self) -> None:
        """Nothing is billed here, and workers leave by themselves once no manager answers."""

    @disk_errors()
    def trouble(self) -> str:
        self._deaths = [at for at in self._deaths if time.monotonic() - at < 30]
        if len(self._deaths) < DEATHS_WORTH_TELLING:
            return ""
        last_words = (self.folder / "stderr.log").read_text(errors="replace").splitlines()[-1:]
        return ": ".join(["the fleet's processes keep dying", *last_words])

    @disk_errors()
    def stop_workers(self) -> None:
        with self._lock:
            for path in self.folder.glob("*.sqlite*"):
                path.unlink()
        processes.stop(processes.registered(self.folder, "worker"))

    @disk_errors()
    def stop_manager(self) -> None:
        managers = processes.registered(self.folder, "manager")
        processes.stop([process for process in managers if process.pid != os.getpid()])
        # A manager leaves its own file: clients watch it to learn that the process has gone.
        if not any(process.is_alive() for process in managers):
            shutil.rmtree(self.folder, ignore_errors=True)

    def remove(self) -> None:
        with disk_errors():
            self.tasks.path.unlink(missing_ok=True)  # So that no worker revives the manager.
            processes.stop(processes.registered(self.folder, "manager"))
        self.stop_workers()
        self.stop_manager()
