"""Every message, stored record and store key that client, manager and workers share."""

from typing import Literal

import msgspec
from msgspec import Struct

from runner.operations.contract import Options

FORMAT = 1
"""Part of every key. Stored records may gain fields with defaults; other changes raise it."""

ATTEMPTS = 3
SCRATCH_DAYS = 7
"""Keys under `scratch/` expire after this long. Jobs rely on nothing older than half of it."""

FETCH = -1
JOIN = -2
"""A task's `part` is one of these, or the number of a shard."""

type Role = Literal["manager", "worker"]
type Provider = Literal["local", "aws"]
type JobState = Literal["queued", "running", "done", "failed", "cancelled"]

encode = msgspec.msgpack.encode


def decode[T](data: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=kind)


class NodeSettings(Struct, frozen=True):
    """All that a node is told when it starts."""

    role: Role
    provider: Provider
    fleet: str
    generation: int
    region: str = ""
    bucket: str = ""
    endpoint: str | None = None


class AwsSettings(Struct, frozen=True):
    instance_types: tuple[str, ...]
    spot: bool
    subnets: tuple[str, ...]
    region: str | None = None
    manager_type: str | None = None
    instance_profile: str | None = None
    ami: str | None = None
    max_instances: int | None = None
    hourly_price: float | None = None


class FleetSettings(Struct, frozen=True):
    """Fixed by the client that starts a fleet."""

    version: str
    max_workers: int
    idle_timeout: float
    aws: AwsSettings | None = None
    """With the image, types and subnets resolved."""
    manager_price: float | None = 0.0
    worker_price: float | None = 0.0
    """US dollars an hour; None if unknown."""
    price_source: str = ""


class FleetState(Struct, frozen=True):
    """Changed only by conditional write. It doubles as the manager's lease."""

    generation: int
    settings: FleetSettings
    created: float
    phase: Literal["running", "draining", "stopped"] = "running"
    manager: str = ""
    lease_until: float = 0.0
    terminate: bool = False


class Source(Struct, frozen=True, array_like=True, gc=False):
    """A URL, or the digest of a snapshot in the store. Never a path."""

    url: str
    operations: tuple[str, ...]
    """One entry for each line that names it."""
    promised: Literal["pdf", "txt"] | None = None
    digest: str = ""
    size: int = 0
    charset: str | None = None
    refusal: str = ""
    """Why the client could not take a local file."""

    def as_seen(self, seen: Seen) -> Source:
        return Source("", self.operations, self.promised, seen.digest, seen.size, seen.charset)


class FetchRules(Struct, frozen=True):
    per_host: int
    timeout: float
    allow_private: bool
    mirror_hosts: tuple[str, ...] = ()


class Job(Struct, frozen=True):
    """A job's settings. Its sources are stored apart, as only the manager reads them."""

    lines: int
    n: float
    terminate: bool
    options: Options
    model_files: dict[str, str]
    """Path in a model folder to digest; empty for a published package."""
    time_limits: dict[str, float]
    """For one shard, by family of operations."""
    fetch: FetchRules
    deadline: float | None = None
    max_cost: float | None = None
    submitted: float = 0.0
    output: str = ""


class Status(Struct):
    lines: int
    state: JobState = "queued"
    done: int = 0
    failed: int = 0
    partly_done: float = 0.0
    """In lines: the finished shards of unfinished documents."""
    words: int = 0
    workers: int = 0
    cost: float = 0.0
    segments: int = 0
    """How many journal entries these figures cover."""
    message: str = ""
    """What is holding the job up, or why it stopped."""
    updated: float = 0.0
    stalled_for: float = 0.0
    timeline: list[tuple[float, int]] = []

    @property
    def is_over(self) -> bool:
        return self.state not in ("queued", "running")


class Task(Struct, frozen=True, array_like=True, gc=False):
    job: str
    index: int
    part: int
    attempt: int
    source: Source
    plan: str = ""


class PlannedShard(Struct, frozen=True, array_like=True):
    operations: tuple[str, ...]
    digest: str
    weight: float
    pages: tuple[int, ...]


class Plan(Struct, frozen=True):
    """How one document was cut."""

    document: str
    shards: list[PlannedShard]


class Result(Struct, frozen=True, array_like=True, gc=False):
    """The name of a stored Output, or the cause of a failure."""

    name: str = ""
    error: str = ""
    cached: bool = False


class Outcome(Struct, frozen=True, omit_defaults=True):
    """What came of a task. The journal is the outcomes that the manager accepted."""

    job: str
    index: int
    part: int
    attempt: int
    results: dict[str, Result] = {}
    """The operations that are settled for good."""
    words: int = 0
    plan: str = ""
    shards: int = 0
    retry: str = ""
    """The cause, if the other operations deserve another attempt."""
    snapshot: Source | None = None
    """What the next attempt should read instead of downloading again."""
    retry_after: float = 0.0
    host_silent: bool = False


class Holding(Struct, frozen=True, array_like=True, gc=False):
    job: str
    index: int
    part: int
    downloading: bool


class Report(Struct, frozen=True):
    """A worker's message to the manager, sent on any change and as a heartbeat."""

    worker: str
    slots: int
    outcomes: list[Outcome]
    holding: list[Holding]
    starving: bool
    """It asked for work and the queue had none."""
    trouble: str = ""


class Seen(Struct, frozen=True):
    """What a URL last served, so that it can be revalidated."""

    digest: str
    size: int
    charset: str | None = None
    etag: str = ""
    modified: str = ""


SCRATCH = "scratch/"
RESULTS = f"results/v{FORMAT}/"
SEEN = f"seen/v{FORMAT}/"
MODELS = f"models/v{FORMAT}/"
FLEETS = f"fleets/v{FORMAT}/"
INPUTS = f"{SCRATCH}v{FORMAT}/inputs/"
WORK = f"{SCRATCH}v{FORMAT}/work/"
"""Shards, plans and the results of shards."""
JOBS = f"{SCRATCH}v{FORMAT}/jobs/"
LOGS = f"{SCRATCH}v{FORMAT}/logs/"


class FleetKeys:
    """Where one fleet's records are. Each job prefix takes a job id."""

    CANCEL = ".cancel"
    """Appended to an open job's marker, so that one listing finds both."""

    def __init__(self, fleet: str) -> None:
        self.state = FLEETS + fleet
        self.job = f"{JOBS}{fleet}/job/"
        self.sources = f"{JOBS}{fleet}/sources/"
        self.open = f"{JOBS}{fleet}/open/"
        self.status = f"{JOBS}{fleet}/status/"
        self.collected = f"{JOBS}{fleet}/collected/"
        self.logs = f"{LOGS}{fleet}/"
        self._journal = f"{JOBS}{fleet}/journal/"

    def journal(self, job: str, segment: int | None = None) -> str:
        return f"{self._journal}{job}/{'' if segment is None else f'{segment:09}'}"

    def boot_failures(self, generation: int) -> str:
        return f"{self.logs}boot-failed-{generation}-"
