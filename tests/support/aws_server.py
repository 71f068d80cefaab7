"""moto behind a front that records calls, injects faults, and is as strict as AWS where we care."""

import json
import logging
import os
import re
import threading
import time
from datetime import datetime, timedelta
from typing import NamedTuple

os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"

import boto3
from moto.autoscaling.models import autoscaling_backends
from moto.core.base_backend import BackendDict
from moto.ec2.models import ec2_backends
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server
from werkzeug.test import EnvironBuilder

from runner.version import VERSION

ACCOUNT = "123456789012"
REGION = "us-east-1"
DUMMY_CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "user",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_EC2_METADATA_DISABLED": "true",
}
S3_BUCKET_SETTINGS = {
    "tagging": "BucketTagging",
    "encryption": "EncryptionConfiguration",
    "lifecycle": "LifecycleConfiguration",
    "publicAccessBlock": "BucketPublicAccessBlock",
}
MOTO = DomainDispatcherApplication(create_backend_app)
logging.getLogger("werkzeug").setLevel(logging.ERROR)


class Call(NamedTuple):
    who: str
    action: str
    """As IAM names it."""
    resource: str
    parameters: dict


def call_of(request):
    who, service = re.search(
        r"Credential=([^/]+)/.*?/.*?/(.*?)/", request.headers["Authorization"]
    ).groups()
    if service == "s3":
        return s3_call(who, request)
    if target := request.headers.get("X-Amz-Target"):
        parameters, operation = json.loads(request.get_data()), target.rpartition(".")[2]
    else:
        request.get_data()
        parameters, operation = request.form.to_dict(), request.form["Action"]
    resource = "*"
    if queue := parameters.get("QueueName") or parameters.get("QueueUrl"):
        resource = f"arn:aws:sqs:{REGION}:{ACCOUNT}:{queue.rpartition('/')[2]}"
    elif service == "iam" and (name := parameters.get("InstanceProfileName")):
        resource = f"arn:aws:iam::{ACCOUNT}:instance-profile/runner/{REGION}/{name}"
    elif service == "iam" and (name := parameters.get("RoleName")):
        resource = f"arn:aws:iam::{ACCOUNT}:role/runner/{REGION}/{name}"
    return Call(who, f"{service}:{operation.removesuffix('Batch')}", resource, parameters)


def s3_call(who, request):
    bucket, _, key = request.path[1:].partition("/")
    verb = {"HEAD": "Get"}.get(request.method, request.method.title())
    if "delete" in request.args:
        verb, key = "Delete", re.search(r"<Key>(.*?)</Key>", request.get_data(as_text=True))[1]
    setting = next((name for flag, name in S3_BUCKET_SETTINGS.items() if flag in request.args), "")
    action = verb + ("Object" if key else setting or "Bucket")
    action = {"GetBucket": "ListBucket", "PutBucket": "CreateBucket"}.get(action, action)
    return Call(
        who, f"s3:{action}", f"arn:aws:s3:::{bucket}/{key}".rstrip("/"), dict(request.headers)
    )


def error_reply(call, code, message="", status=400):
    service = call.action.partition(":")[0]
    if service in ("sqs", "pricing", "servicequotas"):
        return Response(json.dumps({"__type": code, "message": message}), status)
    error = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    wrapped = {"s3": error, "ec2": f"<Response><Errors>{error}</Errors></Response>"}
    return Response(wrapped.get(service, f"<ErrorResponse>{error}</ErrorResponse>"), status)


class AwsServer:
    def __init__(self):
        self.calls = []
        self.faults = []
        """Functions of a Call; the first to return a Response answers it."""
        self.reclaimed = set()
        self.lock = threading.Condition()  # moto's conditional writes are not atomic.
        self._deleted_queues = set()
        self._server = make_server("127.0.0.1", 0, self._serve, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.port}"
        self._clients = {}

    def __enter__(self):
        BackendDict.reset()
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def client(self, service):
        if service not in self._clients:
            session = boto3.Session("harness", "testing", region_name=REGION)
            self._clients[service] = session.client(service, endpoint_url=self.url)
        return self._clients[service]

    @property
    def groups(self):
        return autoscaling_backends[ACCOUNT][REGION].autoscaling_groups

    def bake(self, architecture="arm64", **overrides):
        tags = {"managed": "true", "version": VERSION, "models": "en:default"}
        tags |= {"operations": "POS CONSTITUENCY DEPENDENCY"} | overrides
        with self.lock:
            ec2 = ec2_backends[ACCOUNT][REGION]
            image = ec2.register_image(f"runner-{len(ec2.amis)}")
            image.architecture, image.root_device_name = architecture, "/dev/xvda"
            image.creation_date = datetime(2027, 1, 1) + timedelta(minutes=len(ec2.amis))
            ec2.create_tags([image.id], {f"runner:{key}": value for key, value in tags.items()})
        return image.id

    @Request.application
    def _serve(self, request):
        if request.path.startswith("/metadata/"):
            return self._metadata(request)
        call = call_of(request)
        self.calls.append(call)
        for fault in list(self.faults):
            if reply := fault(call):
                return reply
        if call.action == "sqs:ReceiveMessage":
            return self._long_poll(request, call.parameters)
        with self.lock:
            if call.action == "sqs:SendMessage":
                self.lock.notify_all()
            return self._refusal(call) or self._moto(request, request.get_data())

    def _moto(self, request, body):
        builder = EnvironBuilder.from_environ(request.environ, input_stream=None, data=body)
        return Response.from_app(MOTO, builder.get_environ(), buffered=True)

    def _long_poll(self, request, parameters):
        give_up = time.monotonic() + parameters.get("WaitTimeSeconds", 0)
        at_once = json.dumps(parameters | {"WaitTimeSeconds": 0}).encode()
        with self.lock:
            while True:
                reply = self._moto(request, at_once)
                is_empty = reply.status_code == 200 and not reply.get_json(force=True).get(
                    "Messages"
                )
                if not is_empty or (left := give_up - time.monotonic()) <= 0:
                    return reply
                self.lock.wait(left)

    def _refusal(self, call):
        """What AWS refuses and moto lets through."""
        group = self.groups.get(call.parameters.get("AutoScalingGroupName"))
        match call.action.partition(":")[2]:
            case "CreateAutoScalingGroup" if group:
                return error_reply(call, "AlreadyExists")
            case (
                "SetDesiredCapacity" | "DeleteAutoScalingGroup" | "PutScheduledUpdateGroupAction"
            ) if not group:
                return error_reply(call, "ValidationError", "AutoScalingGroup name not found")
            case "SetDesiredCapacity" if int(call.parameters["DesiredCapacity"]) > group.max_size:
                return error_reply(call, "ValidationError", "above the max value")
            case "DeleteAutoScalingGroup" if call.parameters.get("ForceDelete") != "true":
                return error_reply(call, "ResourceInUse")
            case "DeleteQueue":
                self._deleted_queues.add(call.resource)
            case "CreateQueue" if call.resource in self._deleted_queues:
                return error_reply(call, "AWS.SimpleQueueService.QueueDeletedRecently")
            case "GetProducts":
                return error_reply(call, "AccessDeniedException")
        return None

    def _metadata(self, request):
        instance, path = re.fullmatch(r"/metadata/(.*?)/latest/(.*)", request.path).groups()
        if request.method == "PUT":
            return Response("token")
        if request.headers.get("X-aws-ec2-metadata-token") != "token":
            return Response(status=401)
        if path == "meta-data/instance-id":
            return Response(instance)
        return Response("{}", 200 if instance in self.reclaimed else 404)
