"""A moto server whose instances are containers, and whose images are their disks."""

import base64
import io
import logging
import os
import threading
from datetime import datetime
from urllib.parse import parse_qsl
from urllib.request import urlopen

import boto3
from moto.core import DEFAULT_ACCOUNT_ID
from moto.ec2.models import ec2_backends
from moto.ec2.models.amis import Ami
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from tests.image import sources
from tests.image.machine import Machine, free_port

CALLER = "203.0.113.7"
DEBIAN = "136693071363"
BASE = "ami-0deb1a20000000013"
REGION = "eu-west-3"
CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_EC2_METADATA_DISABLED": "true",
}
REFUSAL = (
    "<Response><Errors><Error><Code>{0}</Code><Message>{0}</Message></Error></Errors></Response>"
)


def tags_of(resource):
    return {tag["key"]: tag["value"] for tag in resource.get_tags()}


class Cloud:
    """Without a `debian` tree, instances exist but nothing boots."""

    def __init__(self, folder, debian=None):
        self.folder = folder
        self.calls = []
        """The parameters of each EC2 call that Ansible made."""
        self.faults = {}
        """Action -> the error codes that its next calls get."""
        self.default_region = REGION
        self.machines = {}
        self.clients = []
        """Processes that must not outlive this cloud."""
        self.ssh_port = free_port()
        self.backend = ec2_backends[DEFAULT_ACCOUNT_ID][REGION]
        self._layers = {}
        self.add_image("debian-13-arm64-20261201-2650", [debian], id=BASE, owner=DEBIAN)
        self._debian = debian
        self._mounts = sources.mounts() if debian else []
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._ec2_lock = threading.Lock()
        self._closing = threading.Event()

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", 0, self._serve, threaded=True)
        self.endpoint = f"http://127.0.0.1:{self._server.port}"
        self.ec2 = self.client("ec2")
        self._serving = threading.Thread(target=self._server.serve_forever)
        self._supervising = threading.Thread(target=self._supervise)

    def __enter__(self):
        self._serving.start()
        self._supervising.start()
        return self

    def __exit__(self, *_):
        for client in self.clients:
            if client.poll() is None:
                client.terminate()
                client.communicate()
        self._closing.set()
        self._supervising.join()
        for machine in self.machines.values():
            machine.power_off()
        urlopen(f"{self.endpoint}/moto-api/reset", data=b"").close()
        self._server.shutdown()
        self._serving.join()

    def client(self, service):
        return boto3.Session("testing", "testing", region_name=REGION).client(
            service, endpoint_url=self.endpoint
        )

    @property
    def environment(self):
        """For a command that must talk to this cloud and no other."""
        inherited = {name: value for name, value in os.environ.items() if name[:4] != "AWS_"}
        return (
            inherited
            | CREDENTIALS
            | {
                "AWS_CONFIG_FILE": os.devnull,
                "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
                "AWS_DEFAULT_REGION": self.default_region,
                "AWS_ENDPOINT_URL": self.endpoint,
                "AWS_URL": self.endpoint,
                "RUNNER_HOME": str(self.folder / "home"),
            }
        )

    @property
    def variables(self):
        """moto makes up public addresses, which belong to strangers: SSH must go to loopback."""
        return {
            "runner_builder_ssh_host": "127.0.0.1",
            "runner_builder_ssh_port": self.ssh_port,
            "runner_builder_address_service": f"{self.endpoint}/address",
        }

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

    def called(self, action):
        return [call for call in self.calls if call["Action"] == action]

    def images(self):
        """Oldest first, as moto holds them."""
        return [image for image in self.backend.amis.values() if image.name.startswith("runner-")]

    def leftovers(self):
        """The instances, key pairs and security groups that exist."""
        live = [one.id for one in self.backend.all_instances() if one.state != "terminated"]
        keys = [key["KeyName"] for key in self.ec2.describe_key_pairs()["KeyPairs"]]
        groups = [one["GroupName"] for one in self.ec2.describe_security_groups()["SecurityGroups"]]
        return live + keys + [group for group in groups if group != "default"]

    def layers(self, image):
        source = self.backend.amis[image].instance_id
        return self.machines[source].layers if source else self._layers[image]

    def boot(self, name, image, user_data, public_key=""):
        self.machines[name] = Machine(
            self.folder / name,
            self.layers(image),
            user_data=user_data,
            public_key=public_key,
            ssh_port=self.ssh_port if public_key else free_port(),
            environment=CREDENTIALS,
            mounts=self._mounts,
        )
        return self.machines[name]

    def _serve(self, request, respond):
        if request["PATH_INFO"] == "/address":
            respond("200 OK", [("Content-Type", "text/plain")])
            return [f"{CALLER}\n".encode()]
        if "/ec2/" not in request.get("HTTP_AUTHORIZATION", ""):
            return self._moto(request, respond)
        body = request["wsgi.input"].read(int(request["CONTENT_LENGTH"]))
        request["wsgi.input"] = io.BytesIO(body)
        call = dict(parse_qsl(body.decode()))
        if "Ansible" in request["HTTP_USER_AGENT"]:
            self.calls.append(call)
        if codes := self.faults.get(call["Action"]):
            respond("400 Bad Request", [("Content-Type", "text/xml")])
            return [REFUSAL.format(codes.pop(0)).encode()]
        with self._ec2_lock:
            return self._moto(request, respond)

    def _supervise(self):
        while self._debian and not self._closing.wait(0.1):
            with self._ec2_lock:
                for instance in self.backend.all_instances():
                    self._reconcile(instance)

    def _reconcile(self, instance):
        machine = self.machines.get(instance.id)
        if instance.state != "running":
            if machine and machine.running:
                machine.power_off()
        elif not instance.user_data:
            return
        elif machine is None:
            key = self.backend.key_pairs.get(instance.key_name)
            user_data = base64.b64decode(str(instance.user_data)).decode()
            self.boot(instance.id, instance.image_id, user_data, key.public_key if key else "")
        elif not machine.running:
            if instance.instance_initiated_shutdown_behavior == "terminate":
                instance.terminate()
            else:
                instance.stop()
