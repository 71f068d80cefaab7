"""This machine as a place to run fleets."""

import os
import shutil
import time
from functools import partial

from runner.backends.local import processes
from runner.backends.local.errors import disk_errors
from runner.backends.local.fleet import ProcessFleet
from runner.backends.local.store import FolderStore
from runner.backends.machine import machine_cores, usable_memory
from runner.backends.protocols import Backend, Host, Needs, Resource
from runner.paths import home
from runner.protocol import SCRATCH, SCRATCH_DAYS, FleetSettings, NodeSettings

DAY = 86_400


class LocalBackend:
    label = "local"
    pace = 0.02
    patience = 120.0

    def __init__(self) -> None:
        self._root = home() / "local"
        self.store = FolderStore(self._root / "store")

    def resolve(self, wanted: FleetSettings, needs: Needs) -> FleetSettings:
        return wanted

    quote = resolve

    def cores(self, settings: FleetSettings, workers: int) -> int:
        return machine_cores()

    def check(self, running: FleetSettings, needs: Needs) -> None:
        """Its workers load whatever models the client has put on this machine."""

    @disk_errors()
    def prepare(self, settings: FleetSettings, needs: Needs) -> None:
        """Keep documents from other users of the machine, and expire scratch data as S3 would."""
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        stamp = self._root / "expired"
        if not stamp.exists() or stamp.stat().st_mtime < time.time() - DAY:
            stamp.touch()
            oldest = time.time() - SCRATCH_DAYS * DAY
            self.store.delete(one.key for one in self.store.list(SCRATCH) if one.modified < oldest)

    def fleet(self, name: str, generation: int) -> ProcessFleet:
        return ProcessFleet(self._root / "fleets", name, generation)

    @disk_errors()
    def resources(self, name: str | None, purge: bool) -> list[Resource]:
        found = []
        for folder in sorted(self._root.glob(f"fleets/{name or '*'}.[0-9]*")):
            fleet = self.fleet(folder.stem, int(folder.suffix[1:]))
            found += [
                Resource(f"{one.role} process", one.id, fleet.remove) for one in fleet.nodes()
            ]
            if fleet.tasks.path.exists():
                found.append(Resource("queues", str(folder), fleet.remove))
        if purge and self._root.exists():
            remove = disk_errors()(partial(shutil.rmtree, self._root))
            found.append(Resource("stored results", str(self._root), remove))
        return found


class LocalHost:
    def __init__(self, fleet: ProcessFleet, role: str) -> None:
        self.id = str(os.getpid())
        self._fleet = fleet
        self._process = processes.Process(fleet.folder / f"{role}.{self.id}")

    @disk_errors()
    def heartbeat(self) -> None:
        self._process.beat()
        self._fleet.mend()

    @disk_errors()
    def share(self) -> tuple[int, int]:
        workers = sorted({*processes.living(self._fleet.folder, "worker"), self._process})
        cores = machine_cores()
        mine = len(range(workers.index(self._process), cores, len(workers))) or 1
        return mine, usable_memory() * mine // cores

    def is_being_reclaimed(self) -> bool:
        return False


def attach(settings: NodeSettings) -> tuple[Backend, Host]:
    backend = LocalBackend()
    return backend, LocalHost(backend.fleet(settings.fleet, settings.generation), settings.role)
