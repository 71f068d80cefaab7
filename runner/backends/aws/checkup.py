"""The AWS half of `runner doctor`. Each check says what it found, or raises with the fix."""

from collections.abc import Callable
from functools import cached_property

from runner.backends.aws import images, placement
from runner.backends.aws.backend import AwsBackend, connect
from runner.backends.aws.session import Aws
from runner.backends.protocols import Needs
from runner.errors import BackendError, RunnerError
from runner.protocol import AwsSettings, FleetSettings

# Both count the vCPUs of the standard families: A, C, D, H, I, M, R, T and Z.
VCPU_QUOTAS = {"On-Demand": "L-1216C47A", "Spot": "L-34B43A08"}


class Checkup:
    def __init__(self, wanted: FleetSettings, needs: Needs) -> None:
        assert wanted.aws
        self._wanted, self._asked, self._needs = wanted, wanted.aws, needs

    def groundwork(self) -> dict[str, Callable[[], str]]:
        """Each of these needs the ones before it."""
        return {"region": self._region, "credentials": self._credentials, "network": self._network}

    @cached_property
    def _backend(self) -> AwsBackend:
        return connect(self._asked.region, manages_roles=False)

    @cached_property
    def _placed(self) -> AwsSettings:
        chosen = self._backend.quote(self._wanted, self._needs).aws
        assert chosen
        return chosen

    def _region(self) -> str:
        return Aws(self._asked.region).region

    def _credentials(self) -> str:
        return str(self._backend.aws.call("sts.get_caller_identity")["Arn"])

    def _network(self) -> str:
        return f"{len(self._placed.subnets)} subnets offer {self._placed.instance_types[0]}"

    def quotas(self) -> str:
        aws, chosen = self._backend.aws, self._placed
        assert chosen.manager_type
        placement.require_room(aws, chosen, placement.SMALLEST_FLEET)
        needed = {"On-Demand": placement.vcpus(aws, chosen.manager_type), "Spot": 0}
        workers = self._wanted.max_workers * placement.vcpus(aws, chosen.instance_types[0])
        needed["Spot" if chosen.spot else "On-Demand"] += workers
        found = []
        for market, vcpus in needed.items():
            if not vcpus:
                continue
            code = VCPU_QUOTAS[market]
            try:
                reply = aws.call(
                    "service-quotas.get_service_quota", ServiceCode="ec2", QuotaCode=code
                )
            except BackendError:
                found.append(f"needs {vcpus} {market} vCPUs (the quota cannot be read)")
                continue
            if (quota := reply["Quota"]["Value"]) < vcpus:
                raise RunnerError(
                    f"the fleet needs {vcpus} {market} vCPUs and your quota is {quota:g}. Lower"
                    " fleet.max_workers, or: aws service-quotas request-service-quota-increase"
                    f" --region {aws.region} --service-code ec2 --quota-code {code}"
                    f" --desired-value {vcpus}"
                )
            found.append(f"needs {vcpus} of {quota:g} {market} vCPUs")
        return "; ".join(found)

    def image(self) -> str:
        return images.choose(self._backend.aws, self._placed, self._needs)
