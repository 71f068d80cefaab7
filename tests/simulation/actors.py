"""The real client, manager and worker logic, each cut into steps, over toy documents."""

import io

from runner.addressing import digest
from runner.backends.protocols import Needs
from runner.client import submit
from runner.client.collect import Journal
from runner.client.follow import Follower
from runner.client.keeper import Keeper
from runner.client.observer import Observer
from runner.download import Download, PassingFailure
from runner.errors import DocumentError
from runner.manager.manager import Manager
from runner.operations.contract import Failure, Options, Output, Shard
from runner.protocol import RESULTS, FetchRules, FleetSettings, Job, Seen, Source
from runner.records import Records, read
from runner.worker import compute
from runner.worker.process import Crash
from runner.worker.tasks import Workshop
from runner.worker.worker import Worker

FLEET = "sim"
OPERATIONS = ("ToText", "ToHTML", "ToImage")
KINDS = ("fine",) * 5 + ("dead", "flaky", "poison", "partly")
SETTINGS = FleetSettings("1", max_workers=3, idle_timeout=120)
NEEDS = Needs(FLEET, 0, "en", None, frozenset(), frozenset(), "")


def content_of(url):
    """As many shards as the number at the URL's end."""
    return " ".join(f"{url}#{shard}" for shard in range(int(url[-1]))).encode()


def expected(url, operation):
    if "dead" in url:
        return "HTTP 404"
    if "poison" in url:
        return "crashed"
    if "partly" in url and operation == "ToText":
        return "no text"
    return b"|".join(operation.encode() + word for word in content_of(url).split())


class ToyEngine:
    def fingerprint(self, operation, options):
        return "toy"

    def weight(self, size):
        return 0.2

    def cut(self, document, operations, options):
        return [Shard(tuple(operations), word, 1.0) for word in document.data.split()]

    def run(self, shards, options):
        if any(b"poison" in shard.data and shard.data.endswith(b"#0") for shard in shards):
            raise Crash("crashed")
        return [{name: self._convert(name, shard) for name in shard.operations} for shard in shards]

    def _convert(self, operation, shard):
        if b"partly" in shard.data and operation == "ToText":
            return Failure("no text")
        return Output(operation.encode() + shard.data, "")

    def join(self, operation, parts):
        return Output(b"|".join(part.data for part in parts), "")


class ManagerNode:
    role = "manager"

    def __init__(self, world, fleet, node):
        self.id, self._fleet = node, fleet
        self._manager = Manager(world, FLEET, fleet.generation, node, world.clock)

    def step(self):
        if self._manager.step() is None:
            self._fleet.stop_manager()

    def stop(self):
        pass


class WorkerNode:
    role = "worker"

    def __init__(self, world, fleet, node):
        self.id, self._world, self._pending = node, world, []
        shop = Workshop(Records(world.store, FLEET), self._compute, self._fetch)
        self._worker = Worker(node, fleet, shop, self._pending.append, world.clock)
        self.stop = self._worker.hand_back

    def _compute(self, setup, request, weight):
        return compute.work(setup.family, setup.options, [request])[0]

    def _fetch(self, url, rules, seen):
        self._world.happened["fetched " + url] += 1
        if "dead" in url:
            raise DocumentError("HTTP 404")
        if "flaky" in url and self._world.happened["fetched " + url] == 1:
            raise PassingFailure("HTTP 503", retry_after=5)
        data = content_of(url)
        return Download(seen, None) if seen else Download(Seen(digest(data), 1), io.BytesIO(data))

    def step(self):
        self._worker.take(wait=0)
        while self._pending and self._world.random.random() < 0.8:
            self._pending.pop(self._world.random.randrange(len(self._pending)))()
        self._worker.settle()


class Client:
    """Applies its job again whenever it dies, as a user would, until it has the rows."""

    def __init__(self, world, name):
        choose = world.random
        self._world, self._name = world, name
        self._records = Records(world.store, FLEET)
        self.sources = [
            Source(
                f"http://host{choose.randrange(2)}.test/"
                f"{choose.choice(KINDS)}-{at}-{choose.randint(1, 4)}",
                tuple(choose.choices(OPERATIONS, k=choose.randint(1, 3))),
            )
            for at in range(choose.randint(1, 5))
        ]
        lines = sum(len(source.operations) for source in self.sources)
        n, terminate, rules = (
            choose.choice([0.5, 2, 100]),
            choose.random() < 0.8,
            FetchRules(2, 1, True),
        )
        self._job = Job(lines, n, terminate, Options(), {}, {"pdf": 1}, rules)
        self.starts_at = world.now + choose.choice(
            [0, choose.uniform(0, 60), choose.uniform(0, 300)]
        )
        self._leaves_for = choose.choice([0, 0, 400])
        self.status = self.rows = self._steps = None

    def step(self):
        if self.rows is None and self._world.now >= self.starts_at:
            steps, self._steps = self._steps or self._apply(), None
            next(steps, None)
            self._steps = steps

    def _apply(self):
        world, records, observer = self._world, self._records, Observer()
        self.job, is_there = submit.next_run(records, self._name, world.now)
        if not is_there:
            submit.write_job(records, self.job, self._job, self.sources, world.now)
        keeper = Keeper(world, FLEET, SETTINGS, NEEDS, observer, world.clock)
        if not ((status := records.status(self.job)[0]) and status.is_over):
            submit.open_job(records, self.job)
            while not keeper.ensure(self.job):
                yield
            self.starts_at, self._leaves_for = world.now + self._leaves_for, 0
            yield
        follower = Follower(world, records, keeper, self.job, observer, world.clock)
        while not ((status := follower.look()) and status.is_over):
            yield
        rows = {}
        for index, operation, result in Journal(records, self.job).read_up_to(status.segments):
            value = result.error or read(world.store, RESULTS + result.name, Output).data
            rows[self.sources[index].url, operation] = value
        self.status, self.rows = status, rows
