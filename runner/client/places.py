"""Which back end a spec means, which ones this user has used, and what to ask of them."""

from collections.abc import Callable

from runner.backends.aws.regions import regions_to_search
from runner.backends.local.backend import LocalBackend
from runner.backends.machine import machine_cores, usable_memory
from runner.backends.protocols import Backend
from runner.errors import RunnerError
from runner.operations import engine
from runner.operations.contract import Options
from runner.protocol import FleetSettings
from runner.spec import Spec
from runner.version import VERSION

AWS_MAX_WORKERS = 6
"""With the manager, a builder and one replacement, this fits a Learner Lab's 9 instances."""


def aws(region: str | None, manages_roles: bool) -> Backend:
    from runner.backends.aws.backend import connect  # boto3 would double a local job's start-up.

    return connect(region, manages_roles)


def backend_for(spec: Spec) -> Backend:
    if spec.fleet.provider == "aws":
        return aws(spec.fleet.aws.region, manages_roles=not spec.fleet.aws.instance_profile)
    return LocalBackend()


def all_backends(unreachable: Callable[[str, RunnerError, bool], None]) -> list[Backend]:
    """`unreachable` is told the region, the error, and whether a fleet was ever started there."""
    found: list[Backend] = [LocalBackend()]
    for region, was_used in regions_to_search().items():
        try:
            found.append(aws(region, manages_roles=True))
        except RunnerError as error:
            unreachable(region, error, was_used)
    return found


def wanted_settings(spec: Spec) -> FleetSettings:
    fleet = spec.fleet
    if fleet.provider == "aws":
        most = fleet.max_workers or AWS_MAX_WORKERS
        return FleetSettings(VERSION, most, fleet.idle_timeout, fleet.aws)
    # Each worker has at least one compute process, and any later job may load models into it.
    fit = usable_memory() // engine("nlp").memory(Options(precision=spec.nlp.precision))
    most = fleet.max_workers or max(1, min(machine_cores(), fit))
    return FleetSettings(VERSION, most, fleet.idle_timeout)
