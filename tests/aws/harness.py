"""EC2's side of things: a real process for each instance, and scheduled actions that happen."""

import base64
import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from moto.autoscaling.models import autoscaling_backends
from moto.ec2.models import ec2_backends

from tests.support.aws_server import ACCOUNT, REGION


class Harness:
    def __init__(self, server, folder, nlp_cache):
        self.server, self._folder, self._nlp_cache = server, folder, nlp_cache
        self.launched = {}
        """The settings of every node that there has ever been, by instance."""
        self.processes = {}
        self.most_at_once = 0
        self.boot = lambda settings: []
        """Gives a node's extra arguments, or None if its machine never comes up."""
        self.ahead = timedelta()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        for instance, process in self.processes.items():
            self.crash(instance)
            process.wait()

    def running(self, role=None):
        with self.server.lock:
            instances = list(ec2_backends[ACCOUNT][REGION].all_instances())
            return {
                one.id: one
                for one in instances
                if one.state == "running"
                and (
                    not role or {"key": "runner:role", "value": role} in map(plain, one.get_tags())
                )
            }

    def count(self, role):
        return sum(settings["role"] == role for settings in self.launched.values())

    def queues(self):
        return self.server.client("sqs").list_queues().get("QueueUrls", [])

    def crash(self, instance):
        """The machine stops dead."""
        if (process := self.processes.get(instance)) and process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    def terminate(self, instance):
        self.server.client("ec2").terminate_instances(InstanceIds=[instance])

    def _run(self):
        ended = set()
        while not self._done.wait(0.1):
            self._run_scheduled_actions()
            running = self.running()
            self.most_at_once = max(self.most_at_once, len(running))
            for instance in running.keys() - self.launched.keys():
                self._launch(instance, running[instance].user_data)
            for instance in self.processes.keys() - running.keys() - ended:
                ended.add(instance)
                self.processes[instance].terminate()

    def _launch(self, instance, user_data):
        if not user_data:
            return
        script = base64.b64decode(str(user_data)).decode()
        text = base64.b64decode(re.search(r"echo (\S+) \| base64 -d", script)[1])
        self.launched[instance] = settings = json.loads(text)
        if (arguments := self.boot(settings)) is None:
            return
        home = self._folder / instance
        home.mkdir(parents=True)
        (home / "nlp").symlink_to(self._nlp_cache)
        (home / "node.json").write_bytes(text)
        machine = {
            "RUNNER_HOME": str(home),
            "AWS_ACCESS_KEY_ID": settings["role"],
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"{self.server.url}/metadata/{instance}",
            "AWS_ENDPOINT_URL": "http://127.0.0.1:9",  # The user data must say where AWS is.
        }
        self.processes[instance] = subprocess.Popen(
            [sys.executable, "-m", "runner.node", home / "node.json", *arguments],
            env=machine,
            start_new_session=True,
        )

    def _run_scheduled_actions(self):
        with self.server.lock:
            scaling = autoscaling_backends[ACCOUNT][REGION]
            for key, action in list(scaling.scheduled_actions.items()):
                group = scaling.autoscaling_groups.get(action.auto_scaling_group_name)
                due = datetime.fromisoformat(str(action.start_time)).replace(tzinfo=UTC)
                if group and due <= datetime.now(UTC) + self.ahead:
                    del scaling.scheduled_actions[key]
                    group.max_size = int(action.max_size)
                    group.set_desired_capacity(int(action.desired_capacity))


def plain(tag):
    return {"key": tag["key"], "value": tag["value"]}
