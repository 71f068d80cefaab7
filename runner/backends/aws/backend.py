"""One region of one AWS account as a place to run fleets."""

import os

from msgspec.structs import replace

from runner.backends.aws import bucket, images, inventory, placement, regions, roles
from runner.backends.aws.fleet import AutoScalingFleet
from runner.backends.aws.host import Ec2Host
from runner.backends.aws.policies import Scope
from runner.backends.aws.prices import Price, price_of
from runner.backends.aws.session import Aws
from runner.backends.aws.store import S3Store
from runner.backends.protocols import Backend, Host, Needs, Resource
from runner.errors import UsageError
from runner.protocol import FleetSettings, NodeSettings


class AwsBackend:
    pace = 0.5
    patience = 300.0

    def __init__(self, aws: Aws, store: S3Store, manages_roles: bool = False) -> None:
        self.aws, self.store, self._manages_roles = aws, store, manages_roles
        self.label = f"aws {aws.region}"

    def quote(self, wanted: FleetSettings, needs: Needs) -> FleetSettings:
        assert wanted.aws
        chosen = placement.place(self.aws, wanted.aws, needs.lines)
        assert chosen.manager_type
        worker = manager = Price(chosen.hourly_price, "fleet.aws.hourly_price")
        if not chosen.hourly_price:
            worker = price_of(self.aws, chosen.instance_types, chosen.spot)
            manager = price_of(self.aws, (chosen.manager_type,), spot=False)
        prices = {"manager_price": manager.hourly, "worker_price": worker.hourly}
        return replace(wanted, aws=chosen, price_source=worker.source, **prices)

    def cores(self, settings: FleetSettings, workers: int) -> int:
        assert settings.aws
        return workers * placement.vcpus(self.aws, settings.aws.instance_types[0])

    def resolve(self, wanted: FleetSettings, needs: Needs) -> FleetSettings:
        settings = self.quote(wanted, needs)
        assert settings.aws
        image = images.choose(self.aws, settings.aws, needs)
        placement.require_room(self.aws, settings.aws, placement.SMALLEST_FLEET)
        return replace(settings, aws=replace(settings.aws, ami=image))

    def check(self, running: FleetSettings, needs: Needs) -> None:
        assert running.aws and running.aws.ami
        for image in images.described(self.aws, running.aws.ami):
            if reason := images.misfit(image, needs):
                raise UsageError(f"of its image, {reason}")

    def prepare(self, settings: FleetSettings, needs: Needs) -> None:
        assert settings.aws
        regions.remember(self.aws.region)
        bucket.ensure(self.aws, self.store)
        if self._manages_roles and not settings.aws.instance_profile:
            account = bucket.owner_of(self.store.bucket)
            scope = Scope(self.aws.partition, account, self.aws.region, needs.fleet)
            roles.ensure(self.aws, scope, "manager")
            roles.ensure(self.aws, scope, "worker", needs.buckets)

    def fleet(self, name: str, generation: int) -> AutoScalingFleet:
        return AutoScalingFleet(self.aws, self.store, name, generation)

    def resources(self, name: str | None, purge: bool) -> list[Resource]:
        found = list(inventory.of_fleets(self.aws, name))
        if self._manages_roles:
            found += inventory.of_roles(self.aws, name)
        if purge:
            found += inventory.stored(self.aws, self.store)
        return found


def connect(region: str | None, manages_roles: bool) -> AwsBackend:
    aws = Aws(region)
    account = aws.call("sts.get_caller_identity")["Account"]
    return AwsBackend(aws, bucket.find(aws, account), manages_roles)


def attach(settings: NodeSettings) -> tuple[Backend, Host]:
    # s3:// sources make their own client, which finds its way by these.
    os.environ["AWS_REGION"] = settings.region
    if settings.endpoint:
        os.environ["AWS_ENDPOINT_URL"] = settings.endpoint
    aws = Aws(settings.region)
    store = S3Store(aws, settings.bucket, bucket.owner_of(settings.bucket))
    return AwsBackend(aws, store), Ec2Host()
