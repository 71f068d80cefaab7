"""A moto server whose instances are containers, and whose images are their disks."""

import base64
import os
import threading
from contextlib import ExitStack
from datetime import datetime

from moto.ec2.models import ec2_backends
from moto.ec2.models.amis import Ami
from moto.s3.models import s3_backends

from tests.image import sources
from tests.image.machine import Machine, free_port
from tests.support.aws_server import ACCOUNT, REGION, AwsServer, error_reply
from tests.support.web import WebServer

CALLER = "203.0.113.7"
DEBIAN = "136693071363"
BASE = "ami-0deb1a20000000013"


def credentials(who):
    return {
        "AWS_ACCESS_KEY_ID": who,
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def tags_of(resource):
    return {tag["key"]: tag["value"] for tag in resource.get_tags()}


class Cloud:
    """Without a `debian` tree, instances exist but nothing boots."""

    def __init__(self, folder, debian=None):
        self.folder = folder
        self.default_region = REGION
        self.refusals = {}
        """An action, such as RunInstances -> the error codes that its next calls get."""
        self.machines = {}
        self.clients = []
        """Processes that must not outlive this cloud."""
        self._debian = debian
        self._layers = {}
        self._ssh_port = free_port()
        self._mounts = sources.mounts() if debian else []
        self._closing = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise)
        self._servers = ExitStack()

    def __enter__(self):
        self.server = self._servers.enter_context(AwsServer())
        self.server.faults.append(self._refuse)
        web = self._servers.enter_context(WebServer())
        self._address_service = web.serve("/address", f"{CALLER}\n".encode())
        self.ec2 = self.server.client("ec2")
        self.backend = ec2_backends[ACCOUNT][REGION]
        self.add_image("debian-13-arm64-20261201-2650", [self._debian], id=BASE, owner=DEBIAN)
        self._supervisor.start()
        return self

    def __exit__(self, *_):
        for client in self.clients:
            if client.poll() is None:
                client.terminate()
                client.communicate()
        self._closing.set()
        self._supervisor.join()
        for machine in self.machines.values():
            machine.power_off()
        self._servers.close()

    def environment(self, who):
        """For a command that must talk to this cloud and no other."""
        return {
            **{name: value for name, value in os.environ.items() if not name.startswith("AWS_")},
            **credentials(who),
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_DEFAULT_REGION": self.default_region,
            "AWS_ENDPOINT_URL": self.server.url,
            "AWS_URL": self.server.url,
            "RUNNER_HOME": str(self.folder / "home"),
        }

    @property
    def variables(self):
        """moto makes up public addresses, which belong to strangers: SSH must go to loopback."""
        return {
            "runner_builder_ssh_host": "127.0.0.1",
            "runner_builder_ssh_port": self._ssh_port,
            "runner_builder_address_service": self._address_service,
        }

    @property
    def calls(self):
        """The parameters of each call that a bake made to EC2."""
        made = [call for call in self.server.calls if call.who == "baker"]
        return [call.parameters for call in made if call.action != "sts:GetCallerIdentity"]

    def called(self, action):
        return [call for call in self.calls if call["Action"] == action]

    def add_image(self, name, layers=(), *, id=None, owner=None, tags=None, day=1):
        id = id or f"ami-{os.urandom(9).hex()[:17]}"
        self._layers[id] = layers
        self.backend.amis[id] = Ami(
            self.backend,
            id,
            name=name,
            owner_id=owner,
            architecture="arm64",
            root_device_name="/dev/xvda",
            creation_date=datetime(2020, 1, day),
            tags=tags,
        )
        return id

    def images(self):
        """In the order in which they were added."""
        return [image for image in self.backend.amis.values() if image.name.startswith("runner-")]

    def layers(self, image):
        source = self.backend.amis[image].instance_id
        return self.machines[source].layers if source else self._layers[image]

    def instances(self):
        with self.server.lock:
            return list(self.backend.all_instances())

    def node(self, role):
        [instance] = [one for one in self.instances() if tags_of(one).get("runner:role") == role]
        return self.machines[instance.id]

    def leftovers(self):
        """The instances, key pairs and security groups that exist."""
        live = [one.id for one in self.instances() if one.state != "terminated"]
        keys = [key["KeyName"] for key in self.ec2.describe_key_pairs()["KeyPairs"]]
        groups = [one["GroupName"] for one in self.ec2.describe_security_groups()["SecurityGroups"]]
        return live + keys + [group for group in groups if group != "default"]

    def stored(self, part):
        """The S3 objects whose keys contain `part`."""
        with self.server.lock:
            buckets = s3_backends[ACCOUNT]["aws"].buckets.values()
            return [bucket.keys[key] for bucket in buckets for key in bucket.keys if part in key]

    def boot(self, name, image, user_data, public_key=""):
        self.machines[name] = Machine(
            self.folder / name,
            self.layers(image),
            user_data=user_data,
            public_key=public_key,
            ssh_port=self._ssh_port if public_key else free_port(),
            environment=credentials("node"),
            mounts=self._mounts,
        )
        return self.machines[name]

    def _refuse(self, call):
        codes = self.refusals.get(call.action.removeprefix("ec2:"))
        return error_reply(call, codes.pop(0), "Refused.") if codes else None

    def _supervise(self):
        while self._debian and not self._closing.wait(0.1):
            for instance in self.instances():
                if instance.user_data:
                    self._reconcile(instance)

    def _reconcile(self, instance):
        machine = self.machines.get(instance.id)
        if instance.state != "running":
            if machine and machine.running:
                machine.power_off()
        elif machine is None:
            key = self.backend.key_pairs.get(instance.key_name)
            user_data = base64.b64decode(str(instance.user_data)).decode()
            self.boot(instance.id, instance.image_id, user_data, key.public_key if key else "")
        elif not machine.running:
            terminates = instance.instance_initiated_shutdown_behavior == "terminate"
            end = self.ec2.terminate_instances if terminates else self.ec2.stop_instances
            end(InstanceIds=[instance.id])
