"""The reasons for which a manager ends a job or a fleet, on a simulated clock."""

import pytest

from runner.client import submit
from runner.manager.active_job import STALL_SECONDS
from runner.manager.manager import HEALTHY_AFTER, Manager
from runner.operations.contract import Options
from runner.protocol import FetchRules, FleetSettings, FleetState, Job, Source
from runner.records import Records
from tests.simulation.world import World


class Lonely:
    """A manager whose workers never come."""

    def __init__(self):
        self.world = world = World(0)
        world.is_calm = True
        self.records, self.fleet = Records(world.store, "f"), world.fleet("f", 1)
        settings = FleetSettings("1", 2, idle_timeout=600)
        self.records.swap_state(FleetState(1, settings, world.now), None)
        self.fleet.start(settings)
        self.manager = Manager(world, "f", 1, "m", world.clock)

    def submit(self):
        job = Job(1, 1, False, Options(), {}, {}, FetchRules(1, 1, True))
        submit.write_job(self.records, "j", job, [Source("", ("POS",))], self.world.now)
        submit.open_job(self.records, "j")

    def run(self, seconds, step=5):
        for _ in range(int(seconds / step)):
            self.world.now += step
            if self.manager.step() is None:
                return "stopped"
        return self.records.status("j")[0]


@pytest.fixture
def lonely():
    return Lonely()


def test_a_job_with_no_progress_fails_but_a_sleeping_laptop_is_no_stall(lonely):
    lonely.submit()
    assert lonely.run(10 * 3600, step=3600).state == "running"
    assert lonely.run(STALL_SECONDS / 2).state == "running"
    assert lonely.run(STALL_SECONDS / 4).message.startswith("no progress for 30 minutes")


def test_workers_that_cannot_start_fail_the_job_within_two_minutes(lonely):
    lonely.fleet.trouble = lambda: "your quota is used up"
    lonely.submit()
    assert lonely.run(30).message == "your quota is used up"
    assert lonely.run(60).message == "no worker could start: your quota is used up"


def test_an_idle_fleet_stops(lonely):
    assert lonely.run(590) is None
    assert lonely.run(20) == "stopped"
    assert lonely.records.state()[0].phase == "stopped"


def test_only_a_healthy_manager_postpones_the_shutdown(lonely):
    postponed = []
    lonely.fleet.postpone_shutdown = lambda: postponed.append(lonely.world.now)
    queue, lonely.fleet.results.messages = lonely.fleet.results.messages, None
    lonely.run(2 * HEALTHY_AFTER)
    assert not postponed
    lonely.fleet.results.messages = queue
    lonely.run(HEALTHY_AFTER + 10)
    assert len(postponed) == 1
