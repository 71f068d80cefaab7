"""A client's side of a fleet's life: start it, keep it up for a job, and see it go."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from msgspec.structs import asdict, replace

from runner.backends.protocols import Backend, Conflict, Fleet, Needs
from runner.client.observer import Observer
from runner.errors import UsageError
from runner.protocol import FleetSettings, FleetState
from runner.records import Records


class Keeper:
    def __init__(
        self,
        backend: Backend,
        name: str,
        wanted: FleetSettings,
        needs: Needs,
        observer: Observer,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._backend, self._name, self._wanted, self._needs = backend, name, wanted, needs
        self._observer, self._clock = observer, clock
        self._records = Records(backend.store, name)
        self._joined: tuple[int, Fleet] | None = None

    @cached_property
    def _own_settings(self) -> FleetSettings:
        return self._backend.resolve(self._wanted, self._needs)

    def _fleet(self, state: FleetState) -> Fleet:
        if self._joined and self._joined[0] == state.generation:
            return self._joined[1]
        return self._backend.fleet(self._name, state.generation)

    def _is_starting(self, state: FleetState) -> bool:
        """Its client may still be creating it, and listings may not show it yet."""
        is_young = self._clock() - state.created < self._backend.patience / 3
        return is_young and not state.manager and state.phase == "running"

    def _is_up(self, state: FleetState) -> bool:
        return state.phase != "stopped" and (
            self._is_starting(state) or self._fleet(state).is_alive()
        )

    def settings(self) -> FleetSettings:
        """Those that the job would run under, or UsageError. Changes nothing."""
        state, _ = self._records.state()
        if not state or state.phase != "running" or not self._is_up(state):
            return self._own_settings
        self._check(state.settings)
        if differing := differences(self._wanted, state.settings):
            told = f"fleet {self._name} is already running, and keeps its own {differing}"
            self._observer.notice(told)
        return state.settings

    def _check(self, running: FleetSettings) -> None:
        try:
            if running.version != self._wanted.version:
                raise UsageError(f"it runs runner {running.version}, not {self._wanted.version}")
            self._backend.check(running, self._needs)
        except UsageError as error:
            raise UsageError(
                f"fleet {self._name} is already running and cannot serve this job: {error}."
                " Choose another fleet.name, or tear it down."
            ) from error

    def ensure(self, job_id: str) -> bool:
        """Call it after writing the job. False means: draining or contested, so call again."""
        state, version = self._records.state()
        is_up = state and self._is_up(state)
        # Asked after the state: the fleet may be gone because it has just finished this job.
        if not (job := self._records.unfinished_job(job_id)):
            return True
        if not state or not is_up:
            now, old = self._clock(), state
            # From the clock, so that names stay new even after the state is purged.
            generation = max(int(now), old.generation + 1 if old else 0)
            state = FleetState(generation, self._own_settings, now, terminate=job.terminate)
            try:
                self._records.swap_state(state, version)
            except Conflict:
                return False
            if old and (old.phase != "stopped" or not self._fleet(old).is_alive()):
                remove(self._fleet(old))
            self._fleet(state).start(state.settings)
        is_joined = self._joined and self._joined[0] == state.generation
        if state.phase == "running" and not is_joined:
            self._check(state.settings)
            self._joined = state.generation, self._fleet(state)
        self._fleet(state).mend()
        return state.phase == "running"

    def trouble(self) -> str:
        return self._joined[1].trouble() if self._joined else ""

    def abandon(self) -> None:
        """Take down a fleet that does not work, unless its manager is alive and has other jobs."""
        state, version = self._records.state()
        if state and not (state.lease_until > self._clock() and self._records.open_jobs()):
            with suppress(Conflict):
                self._records.swap_state(replace(state, phase="stopped"), version)
            remove(self._fleet(state))

    def has_stopped(self, job: str) -> bool | None:
        """After a `terminate` job. None: not yet. False: it goes on for other jobs."""
        state, _ = self._records.state()
        if not state:
            return True
        generation, fleet = self._joined or (state.generation, self._fleet(state))
        if state.generation != generation or self._records.open_jobs().keys() - {job}:
            return False
        if not fleet.is_alive() and not self._is_starting(state):
            remove(fleet)
            return True
        if state.phase != "stopped" and state.manager and not state.terminate:
            return False
        fleet.mend()
        return None


def remove(fleet: Fleet) -> None:
    fleet.stop_workers()
    fleet.stop_manager()


def differences(wanted: FleetSettings, running: FleetSettings) -> str:
    pairs = {
        "max_workers": (wanted.max_workers, running.max_workers),
        "idle_timeout": (f"{wanted.idle_timeout:g}s", f"{running.idle_timeout:g}s"),
    }
    if wanted.aws and running.aws:
        asked = {key: value for key, value in asdict(wanted.aws).items() if value not in (None, ())}
        if wanted.aws.spot and running.aws.spot:
            del asked["instance_types"]  # A Spot fleet adds types of its own.
        pairs |= {f"aws.{key}": (value, getattr(running.aws, key)) for key, value in asked.items()}
    return ", ".join(f"{key}={theirs}" for key, (ours, theirs) in pairs.items() if ours != theirs)
