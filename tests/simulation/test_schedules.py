"""Seeded schedules of lost, doubled, late and reordered messages, store errors and crashes."""

from collections import Counter
from contextlib import suppress

import pytest

from runner import addressing, records
from runner.errors import BackendError
from runner.manager.active_job import ActiveJob
from runner.manager.dispatch import Dispatch
from runner.manager.ledger import Ledger
from runner.protocol import FleetKeys, Status, decode
from runner.records import Records
from runner.worker import compute, tasks
from tests.simulation.actors import FLEET, Client, ManagerNode, ToyEngine, WorkerNode, expected
from tests.simulation.world import Killed, World

STORM_SECONDS = 300
PATIENCE_SECONDS = 1500
# Six dead workers in a row fail a line by design, and a storm can do that to an innocent one.
WORN_OUT = "every worker that took it died"


@pytest.fixture(autouse=True)
def toy_engine(monkeypatch):
    for module in (addressing, compute, tasks):
        monkeypatch.setattr(module, "engine", lambda family: ToyEngine())
    monkeypatch.setattr(records, "THREADS", 10**9)  # One thread, so that a seed is a schedule.
    monkeypatch.setattr("logging.root.manager.disable", 50)


class Simulation:
    def __init__(self, seed):
        self.world = world = World(seed)
        self.clients = [Client(world, f"job{at}") for at in range(world.random.randint(1, 3))]
        self._busy, self._frozen, self._born = [], {}, 0
        world.interleave = self._interleave
        world.on_fleet_start = self._check_there_is_work

    def nodes(self):
        return [node for fleet in self.world.fleets.values() for node in fleet.members]

    def _interleave(self):
        """In the middle of one actor's step, another takes a whole one."""
        if len(self._busy) < 3:
            self._act(self.world.random.choice(self.clients + self.nodes()))

    def _act(self, actor, action="step"):
        if actor in self._busy or self._frozen.get(actor, 0) > self.world.now:
            return
        self._busy.append(actor)
        try:
            with suppress(BackendError):
                getattr(actor, action)()
        except Killed:
            self._bury(actor)
        finally:
            self._busy.pop()

    def _bury(self, actor):
        for fleet in self.world.fleets.values():
            fleet.members = [node for node in fleet.members if node is not actor]

    def _keep_numbers(self, fleet):
        for kind in (ManagerNode, WorkerNode):
            members = [node for node in fleet.members if node.role == kind.role]
            # Now and then a manager is thought dead and replaced, and later wakes.
            is_doubted = kind is ManagerNode and len(members) == 1 and self.world.strikes("crash")
            if is_doubted:
                self._frozen[members[0]] = self.world.now + 40
            wanted = fleet.wanted.get(kind.role, 0)
            if len(members) < wanted or (is_doubted and wanted):
                self._born += 1
                fleet.members.append(kind(self.world, fleet, f"node{self._born}"))
            elif len(members) > wanted and (not wanted or self.world.random.random() < 0.05):
                self._act(members[0], "stop")
                self._bury(members[0])

    def is_settled(self):
        fleets = self.world.fleets.values()
        is_empty = not self.nodes() and not any(fleet.wanted for fleet in fleets)
        return is_empty and all(client.rows is not None for client in self.clients)

    def run(self):
        world, began = self.world, self.world.now
        while not self.is_settled():
            assert world.now - began < PATIENCE_SECONDS, "a job never ended, or a node was left"
            world.now += world.random.uniform(0.5, 4)
            world.is_calm = world.now - began > STORM_SECONDS
            for fleet in list(world.fleets.values()):
                self._keep_numbers(fleet)
            actors = self.clients + self.nodes()
            for actor in world.random.sample(actors, len(actors)):
                if actor in self.clients or actor in self.nodes():
                    self._act(actor)
        world.is_calm = True
        for client in self.clients:
            self._check(client)
        return world.happened

    def _check_there_is_work(self):
        keys, values = FleetKeys(FLEET), self.world.store.values  # Past the store's hazards.
        jobs = (key.removeprefix(keys.job) for key in values if key.startswith(keys.job))
        statuses = (values.get(keys.status + job) for job in jobs)
        is_all_over = all(found and decode(found[0], Status).is_over for found in statuses)
        assert not is_all_over, "a fleet was started with nothing to do"

    def _check(self, client):
        lines = [(source.url, name) for source in client.sources for name in source.operations]
        assert client.status.state == "done"
        assert client.rows.keys() == set(lines), "a row is missing"
        for line, value in client.rows.items():
            assert value in (expected(*line), WORN_OUT), "a row is wrong"
            self.world.happened["worn out" if value == WORN_OUT else "right"] += 1
        assert client.status.done == len(lines)
        journal = Records(self.world.store, FLEET).outcomes(
            client.job, range(client.status.segments)
        )
        settled = Counter((one.index, name) for one in journal for name in one.results)
        assert set(settled.values()) == {1}, "a row is doubled"


@pytest.mark.parametrize("first", range(0, 1000, 250))
def test_every_schedule_ends_with_the_right_rows_and_no_node(first):
    happened = Counter()
    for seed in range(first, first + 250):
        try:
            happened += Simulation(seed).run()
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert all(
        happened[kind] > 250 for kind in ("error", "crash", "lose", "double", "delay", "race")
    )
    assert happened["worn out"] < happened["right"] / 200


def test_a_seed_is_one_schedule():
    assert Simulation(5).run() == Simulation(5).run()


def forget_the_journal_on_error(self, write=ActiveJob.write_journal):
    with suppress(BackendError):
        write(self)
    self._unwritten = []


def mistake_a_doubled_shard_for_the_last(self, index, part, is_open=Ledger.is_open):
    if (split := self._splits.get(index)) and part >= 0 and part not in split.remaining:
        self.unfinished.pop(index)
        self._splits.pop(index)
    return is_open(self, index, part)


@pytest.mark.parametrize(
    ("where", "name", "bug"),
    [
        (ActiveJob, "write_journal", forget_the_journal_on_error),
        (Dispatch, "requeue_overdue", lambda self, served_until: 0),
        (Ledger, "is_open", mistake_a_doubled_shard_for_the_last),
        (tasks, "shard_name", lambda shard: "every shard has this name"),
        (Records, "unfinished_job", Records.job),
    ],
)
def test_a_planted_bug_is_caught(monkeypatch, where, name, bug):
    monkeypatch.setattr(where, name, bug)
    with pytest.raises(AssertionError):
        for seed in range(200):
            Simulation(seed).run()
