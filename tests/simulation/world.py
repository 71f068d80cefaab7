"""An in-memory back end with a clock of its own, which misbehaves as a seed dictates."""

import random
from collections import Counter
from itertools import count

from runner.backends.protocols import LEASE_SECONDS, Conflict, Entry, Message, Node
from runner.errors import BackendError


class Killed(BaseException):
    """The process died here."""


class World:
    label, pace, patience = "simulated", 0.5, 900.0

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.now = 1e9
        self.store = MemoryStore(self)
        self.fleets = {}
        self.happened = Counter()
        self.is_calm = False
        self.interleave = self.on_fleet_start = lambda: None
        kinds = ("error", "crash", "lose", "double", "delay", "race")
        self.odds = {kind: self.random.choice([0, 0.01, 0.05]) for kind in kinds}
        self.odds |= {kind: 5 * self.odds[kind] for kind in ("lose", "double", "delay", "race")}

    def clock(self):
        return self.now

    def strikes(self, kind):
        if hit := not self.is_calm and self.random.random() < self.odds[kind]:
            self.happened[kind] += 1
        return hit

    def hazard(self):
        """Stands before and after every effect, so a call can fail having worked."""
        if self.strikes("race"):
            self.interleave()
        if self.strikes("crash"):
            raise Killed
        if self.strikes("error"):
            raise BackendError("injected")

    def fleet(self, name, generation):
        return self.fleets.setdefault(generation, MemoryFleet(self, generation))

    def resolve(self, wanted, needs):
        return wanted

    def check(self, running, needs):
        pass


def hazardous(method):
    def call(self, *arguments, **keywords):
        self.world.hazard()
        result = method(self, *arguments, **keywords)
        self.world.hazard()
        return result

    return call


class MemoryStore:
    def __init__(self, world):
        self.world, self.values, self._versions = world, {}, count()

    def _write(self, key, data):
        self.values[key] = data, str(next(self._versions))
        return self.values[key][1]

    put = hazardous(_write)

    @hazardous
    def get_versioned(self, key):
        return self.values.get(key)

    def get(self, key):
        return (self.get_versioned(key) or [None])[0]

    def stat(self, key):
        return None if self.get(key) is None else Entry(key, 0, self.world.now)

    @hazardous
    def list(self, prefix):
        return [
            Entry(key, 0, self.world.now) for key in sorted(self.values) if key.startswith(prefix)
        ]

    def delete(self, keys):
        for key in keys:
            self.world.hazard()
            self.values.pop(key, None)

    @hazardous
    def swap(self, key, data, version):
        if self.values.get(key, (None, None))[1] != version:
            raise Conflict(key)
        return self._write(key, data)


class MemoryQueue:
    def __init__(self, world):
        self.world, self.messages, self._ids = world, None, count()

    def _open(self):
        if self.messages is None:
            raise BackendError("no such queue")
        return self.messages

    def send(self, bodies):
        for body in bodies:
            self._send(body)

    @hazardous
    def _send(self, body):
        world, messages = self.world, self._open()
        for _ in range(0 if world.strikes("lose") else 1 + world.strikes("double")):
            delay = world.random.uniform(0, 120) if world.strikes("delay") else 0
            messages[str(next(self._ids))] = [body, world.now + delay, 0]

    @hazardous
    def receive(self, most, wait):
        visible = [(key, one) for key, one in self._open().items() if one[1] <= self.world.now]
        self.world.random.shuffle(visible)
        for _, one in visible[:most]:
            one[1:] = self.world.now + LEASE_SECONDS, one[2] + 1
        return [Message(one[0], key, one[2]) for key, one in visible[:most]]

    def renew(self, messages):
        for message in messages:
            self.world.hazard()
            if one := self._open().get(message.handle):
                one[1] = self.world.now + LEASE_SECONDS

    def delete(self, messages):
        for message in messages:
            self.world.hazard()
            if not self.world.strikes("double"):
                self._open().pop(message.handle, None)


class MemoryFleet:
    """Like Auto Scaling: it holds numbers, and the simulation makes them so."""

    def __init__(self, world, generation):
        self.world, self.generation = world, generation
        self.tasks, self.results = MemoryQueue(world), MemoryQueue(world)
        self.wanted = {}
        self.members = []

    @hazardous
    def start(self, settings):
        self.world.on_fleet_start()
        for queue in (self.tasks, self.results):
            queue.messages = queue.messages or {}
        self.wanted = {"worker": 0} | self.wanted | {"manager": 1}

    def mend(self):
        pass

    @hazardous
    def is_alive(self):
        return bool(self.wanted.get("manager") or self.members)

    @hazardous
    def nodes(self):
        return [Node(member.role, member.id) for member in self.members]

    @hazardous
    def scale(self, workers, settings):
        assert workers <= settings.max_workers
        if "worker" not in self.wanted:
            raise BackendError("no such group")
        self.wanted["worker"] = workers

    def postpone_shutdown(self):
        pass

    def trouble(self):
        return ""

    @hazardous
    def stop_workers(self):
        self.wanted.pop("worker", None)
        self.tasks.messages = self.results.messages = None

    @hazardous
    def stop_manager(self):
        self.wanted.pop("manager", None)
