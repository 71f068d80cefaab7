"""What client, manager and worker need from the place where they run.

Every method may raise BackendError.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from runner.errors import BackendError
from runner.protocol import FleetSettings, Role

LEASE_SECONDS = 30


class Conflict(BackendError):
    """A conditional write found that someone else had written first."""


class Entry(NamedTuple):
    key: str
    size: int
    modified: float


class Store(Protocol):
    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, data: bytes) -> None:
        """Readers see all of the new value or none of it."""

    def stat(self, key: str) -> Entry | None: ...

    def list(self, prefix: str) -> Iterator[Entry]:
        """In the order of the keys."""

    def delete(self, keys: Iterable[str]) -> None: ...

    def get_versioned(self, key: str) -> tuple[bytes, str] | None: ...

    def swap(self, key: str, data: bytes, version: str | None) -> str:
        """Write if the key is at `version` (None: absent) and return the new one, or Conflict."""

    def file(self, key: str) -> Path:
        """A file on this machine that holds a value which never changes."""


class Message(NamedTuple):
    body: bytes
    handle: str
    deliveries: int


class Queue(Protocol):
    """Messages may come late, twice, out of order or never."""

    def send(self, bodies: Sequence[bytes]) -> None: ...

    def receive(self, most: int, wait: float) -> list[Message]:
        """Hide messages from other receivers for LEASE_SECONDS."""

    def renew(self, messages: Sequence[Message]) -> None:
        """Restart their leases. A lease that is already lost is no error."""

    def delete(self, messages: Sequence[Message]) -> None: ...


class Node(NamedTuple):
    role: Role
    id: str


class Fleet(Protocol):
    """One generation of a named fleet: its nodes and its two queues."""

    @property
    def tasks(self) -> Queue: ...

    @property
    def results(self) -> Queue: ...

    def start(self, settings: FleetSettings) -> None:
        """See that the queues and one manager exist. Any number of clients may call it at once."""

    def mend(self) -> None:
        """End frozen nodes and replace a dead manager, where the provider will not."""

    def is_alive(self) -> bool:
        """Whether it has a node, or will launch one unasked."""

    def nodes(self) -> list[Node]: ...

    def scale(self, workers: int, settings: FleetSettings) -> None:
        """Have this many healthy workers."""

    def postpone_shutdown(self) -> None:
        """Put off the moment at which the fleet stops by itself."""

    def trouble(self) -> str:
        """Why nodes are failing to start, if they are."""

    def stop_workers(self) -> None:
        """End the workers and delete the queues."""

    def stop_manager(self) -> None:
        """Remove all that is left, which may be the caller."""


class Host(Protocol):
    """The machine, as a node sees it."""

    @property
    def id(self) -> str: ...

    def heartbeat(self) -> None:
        """A node that stops calling this is replaced."""

    def share(self) -> tuple[int, int]:
        """The cores and bytes of memory that this worker may use now."""

    def is_being_reclaimed(self) -> bool: ...


class Resource(NamedTuple):
    kind: str
    name: str
    remove: Callable[[], object]


class Needs(NamedTuple):
    """What a job asks of a fleet."""

    fleet: str
    lines: int
    language: str
    package: str | None
    """The published models that its nodes must hold, if any."""
    analyses: frozenset[str]
    buckets: frozenset[str]
    """Those that its s3:// sources name."""
    bake_command: str


class Backend(Protocol):
    """This machine, or one region of one AWS account."""

    @property
    def label(self) -> str: ...

    @property
    def pace(self) -> float:
        """Seconds between looks at the store or a queue: what one costs in time or money."""

    @property
    def patience(self) -> float:
        """Seconds that a node may take to come up, or to go."""

    @property
    def store(self) -> Store: ...

    def quote(self, wanted: FleetSettings, needs: Needs) -> FleetSettings:
        """The machines and prices of a new fleet, even if it could not start yet."""

    def cores(self, settings: FleetSettings, workers: int) -> int: ...

    def resolve(self, wanted: FleetSettings, needs: Needs) -> FleetSettings:
        """The settings for a new fleet, or UsageError. Changes nothing."""

    def check(self, running: FleetSettings, needs: Needs) -> None:
        """UsageError if a fleet with these settings cannot serve the job."""

    def prepare(self, settings: FleetSettings, needs: Needs) -> None:
        """Create the store and whatever else fleets share. Any number of clients may at once."""

    def fleet(self, name: str, generation: int) -> Fleet: ...

    def resources(self, name: str | None, purge: bool) -> list[Resource]:
        """All that the named fleet, or every fleet, has here, in the order to remove it."""
