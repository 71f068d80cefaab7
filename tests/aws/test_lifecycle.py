"""Fleets that lose nodes, fail to start, and are torn down."""

import threading
from datetime import timedelta

import pytest
from msgspec.structs import replace
from werkzeug import Response

from runner.backends.aws import fleet as aws_fleet
from runner.backends.aws.backend import connect
from runner.client import follow
from runner.client.api import JobStopped, apply, submit
from runner.client.submit import end_job
from runner.records import Records
from tests.support.aws_server import error_reply
from tests.support.user import PDF, ROOT, STORY, distinct_pdf, eventually

pytestmark = pytest.mark.aws


def one_pdf(user, name="job", **settings):
    return user.job([("ToText", user.file(f"{name}.pdf", distinct_pdf(name)))], name, **settings)


@pytest.mark.parametrize("role", ["worker", "manager"])
def test_a_terminated_node_is_replaced_and_the_job_finishes(aws_user, cloud, web, role):
    url, opened = web.gate("/slow.pdf", PDF)
    job = aws_user.job([("ToText", web.serve("/quick.pdf", distinct_pdf(1))), ("ToText", url)], n=2)
    client = aws_user.start("apply", job)
    eventually(lambda: len(web.requests) == 2)
    [instance] = cloud.running(role)
    cloud.terminate(instance)
    eventually(lambda: cloud.count(role) == 2)
    opened.set()
    aws_user.finish(client)
    assert [row["status"] for row in job.rows] == ["ok", "ok"]
    assert not cloud.running()


def test_a_spot_notice_hands_leases_back(aws_user, cloud, web):
    url, opened = web.gate("/slow.pdf", PDF)
    client = aws_user.start("apply", job := aws_user.job([("ToText", url)]))
    eventually(lambda: web.requests)
    [instance] = cloud.running("worker")
    cloud.server.reclaimed.add(instance)
    assert cloud.processes[instance].wait(60) == 0
    sent = [call for call in cloud.server.calls if call[:2] == ("worker", "sqs:SendMessage")]
    assert any(call.resource.endswith("-tasks") for call in sent)
    opened.set()
    cloud.terminate(instance)
    aws_user.finish(client)
    assert job.rows[0]["status"] == "ok"


def test_a_job_submitted_during_shutdown_finishes(aws_user, cloud):
    stopping, go_on = threading.Event(), threading.Event()

    def hold_the_shutdown(call):
        if call[:2] == ("manager", "ec2:DeleteLaunchTemplate") and not stopping.is_set():
            stopping.set()
            go_on.wait(25)

    cloud.server.faults.append(hold_the_shutdown)
    first = aws_user.start("apply", one_pdf(aws_user, "first"))
    assert stopping.wait(90)
    second = aws_user.start("apply", late := one_pdf(aws_user, "late"))
    eventually(lambda: cloud.count("manager") == 2)
    go_on.set()
    aws_user.finish(first)
    aws_user.finish(second)
    assert late.rows[0]["status"] == "ok"
    eventually(lambda: not cloud.running() and not cloud.queues())


def test_a_client_that_loses_the_race_starts_no_fleet_for_a_finished_job(aws_user, cloud):
    held, go_on = threading.Event(), threading.Event()

    def hold_the_first_start(call):
        is_start = call[:2] == ("user", "s3:PutObject") and "/fleets/" in call.resource
        if is_start and not held.is_set():
            held.set()
            go_on.wait(60)

    cloud.server.faults.append(hold_the_first_start)
    loser = aws_user.start("apply", slow := one_pdf(aws_user, "slow"))
    assert held.wait(60)
    aws_user.run("apply", one_pdf(aws_user, "quick"))
    eventually(lambda: not cloud.running())
    go_on.set()
    assert "no instance or queue is left" in aws_user.finish(loser)
    assert slow.rows[0]["status"] == "ok"
    assert cloud.count("manager") == 1


def test_a_fleet_whose_terminate_job_ended_before_it_booted_stops_at_once(aws_user, cloud):
    booting, go_on = threading.Event(), threading.Event()

    def hold_the_manager(call):
        if call.who == "manager":
            booting.set()
            go_on.wait(60)

    cloud.server.faults.append(hold_the_manager)
    job = submit(one_pdf(aws_user).spec)
    assert booting.wait(60)
    end_job(Records(connect(None, False).store, "default"), job, "cancelled", "")
    go_on.set()
    eventually(lambda: not cloud.running() and not cloud.queues())


def test_a_manager_that_never_comes_up_leaves_nothing_with_no_client(aws_user, cloud):
    cloud.boot = lambda settings: None
    aws_user.run("apply", job := one_pdf(aws_user), "--detach")
    assert len(cloud.running()) == 1
    cloud.ahead = timedelta(minutes=20)
    eventually(lambda: not cloud.running())
    cloud.ahead, cloud.boot = timedelta(), lambda settings: []
    records = Records(connect(None, False).store, "default")
    state, version = records.state()
    records.swap_state(replace(state, created=state.created - 20 * 60), version)
    assert "rejoining" in aws_user.run("apply", job)
    assert job.rows[0]["status"] == "ok"
    assert not cloud.server.groups


def activity(message):
    def fault(call):
        if call.action == "autoscaling:DescribeScalingActivities":
            one = f"<StatusCode>Failed</StatusCode><StatusMessage>{message}</StatusMessage>"
            name = "DescribeScalingActivities"
            result = f"<{name}Result><Activities><member>{one}</member></Activities></{name}Result>"
            return Response(f"<{name}Response>{result}</{name}Response>")
        return None

    return fault


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(follow, "TROUBLE_SECONDS", -1)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("You have requested more vCPU capacity than your current vCPU limit of 1", "vCPU quota"),
        ("We currently do not have sufficient m7g.large capacity", "no capacity"),
        ("You are not authorized to perform this operation", "iam-policy"),
    ],
)
def test_a_launch_failure_is_told_plainly(aws_user, cloud, impatient, message, words):
    cloud.boot = lambda settings: None
    cloud.server.faults.append(activity(message))
    with pytest.raises(JobStopped, match=words):
        apply(one_pdf(aws_user).spec)
    assert not cloud.running()
    assert not cloud.queues()


def test_a_boot_failure_is_told_and_its_log_outlives_the_node(aws_user, cloud, tmp_path, impatient):
    (log := tmp_path / "boot.log").write_text("TASK [start]\nfatal: no such unit\nPLAY RECAP\n")
    cloud.boot = lambda settings: [log]
    with pytest.raises(JobStopped, match="failed to boot: fatal: no such unit"):
        apply((job := one_pdf(aws_user)).spec)
    assert not cloud.running()
    assert "no such unit" in aws_user.run("logs", job)


def test_a_node_that_boots_and_says_nothing_is_told(aws_user, cloud, impatient, monkeypatch):
    monkeypatch.setattr(aws_fleet, "BOOT_TIME", timedelta(seconds=-5))
    cloud.boot = lambda settings: None
    with pytest.raises(JobStopped, match="is running but has not reported"):
        apply(one_pdf(aws_user).spec)
    assert not cloud.running()


def test_a_missing_permission_is_named_and_nothing_stays(aws_user, cloud):
    denied = ("user", "autoscaling:SetDesiredCapacity")
    cloud.server.faults.append(
        lambda call: call[:2] == denied and error_reply(call, "AccessDenied")
    )
    told = aws_user.run("apply", one_pdf(aws_user), status=1)
    assert "does not allow autoscaling:SetDesiredCapacity" in told
    assert not cloud.server.groups
    assert not cloud.queues()


def test_expired_credentials_leave_the_job_running(aws_user, cloud, web):
    url, opened = web.gate("/slow.pdf", PDF)
    client = aws_user.start("apply", job := aws_user.job([("ToText", url)]))
    eventually(lambda: web.requests)
    cloud.server.faults.append(
        lambda call: call.who == "user" and error_reply(call, "ExpiredToken")
    )
    told = aws_user.finish(client, status=1)
    assert "expired" in told
    assert f"Rejoin it: runner apply {job.spec}" in told
    opened.set()
    eventually(lambda: not cloud.running())
    cloud.server.faults.clear()
    aws_user.run("apply", job)
    assert job.rows[0]["status"] == "ok"
    assert cloud.count("manager") == 1


@pytest.mark.parametrize(
    ("image", "reason"),
    [
        (None, "no baked image"),
        ({"architecture": "x86_64"}, "it is for x86_64, not arm64"),
        ({"version": "0.0.1"}, "it holds runner 0.0.1"),
        ({"models": "de:default"}, "de:default, not en:default"),
        ({"operations": "DEPENDENCY"}, "cannot do POS"),
    ],
)
def test_without_a_fitting_image_nothing_is_made(cloud, user, image, reason):
    if image:
        cloud.server.bake(**image)
    job = user.job([("POS", user.file("a.txt", STORY))], nlp={"models": "default"})
    told = user.run("apply", job, "--set", "fleet.provider=aws", status=2)
    assert reason in told
    assert f"runner bake {job.spec} --set fleet.provider=aws" in told
    assert not any("Create" in call.action or "Put" in call.action for call in cloud.server.calls)


def test_the_newest_fitting_image_boots_and_binds_later_jobs(aws_user, cloud):
    wanted = cloud.server.bake()
    cloud.server.bake(version="9.9.9")
    cloud.boot = lambda settings: None
    aws_user.run("apply", one_pdf(aws_user), "--detach")
    assert [one.image_id for one in cloud.running().values()] == [wanted]
    told = aws_user.run("apply", one_pdf(aws_user, "b", fleet={"max_workers": 2}), "--detach")
    assert "keeps its own max_workers=6" in told
    german = {"models": "default", "language": "de"}
    job = aws_user.job([("POS", aws_user.file("a.txt", STORY))], "c", nlp=german)
    assert "already running and cannot serve this job" in aws_user.run("apply", job, status=2)


def strangers(cloud, count):
    image = cloud.server.client("ec2").describe_images(Owners=["self"])["Images"][0]["ImageId"]
    cloud.server.client("ec2").run_instances(ImageId=image, MinCount=count, MaxCount=count)


def test_a_learner_lab_never_passes_nine_instances_and_never_calls_iam(aws_user, cloud, web):
    strangers(cloud, 4)
    url, opened = web.gate("/slow.pdf", PDF)
    aws_user.file("list.txt", f"ToText {url}\n" * 30)
    lab = [ROOT / "jobspecs/learner-lab.yaml", "--set=input=list.txt", "--set=output=lab.html"]
    client = aws_user.start("apply", *lab, "--set=fetch.allow_private=true")
    eventually(lambda: web.requests and cloud.count("worker") == 3)
    opened.set()
    aws_user.finish(client)
    assert cloud.most_at_once == 8
    strangers(cloud, 4)
    assert "fleet.aws.max_instances (9)" in aws_user.run("apply", *lab, status=2)
    strangers(cloud, 1)
    assert "fleet.aws.max_instances (9)" in aws_user.run("bake", *lab, status=2)
    aws_user.run("teardown", *lab, "--yes")
    assert len(cloud.running()) == 9
    assert not any(call.action.startswith("iam:") for call in cloud.server.calls)
    assert not any(
        "Spot" in str(call.parameters.keys())
        for call in cloud.server.calls
        if call.who == "user" and "scaling" in call.action
    )


def test_teardown_finds_all_by_tag_and_touches_nothing_else(aws_user, new_user, cloud, web):
    ec2, sqs, s3, iam = map(cloud.server.client, ("ec2", "sqs", "s3", "iam"))
    strangers(cloud, 1)
    theirs = sqs.create_queue(QueueName="runner-default-1-tasks")["QueueUrl"]
    ec2.create_security_group(GroupName="runner-theirs", Description="not ours")
    left_by_a_bake = [
        {"Key": "runner:managed", "Value": "true"},
        {"Key": "runner:role", "Value": "builder"},
    ]
    ec2.create_key_pair(
        KeyName="bake", TagSpecifications=[{"ResourceType": "key-pair", "Tags": left_by_a_bake}]
    )
    job = aws_user.job([("ToText", web.gate("/slow.pdf", PDF)[0])])
    client = aws_user.start("apply", job)
    eventually(lambda: web.requests)

    elsewhere = new_user()
    listed = elsewhere.run("teardown", status=2, typed="n\n")
    assert all(
        kind in listed for kind in ("Auto Scaling group", "instance i-", "queue", "key pair")
    )
    assert len(cloud.running()) == 3

    cloud.server.faults.append(
        lambda call: call.action == "iam:DeleteRole" and error_reply(call, "AccessDenied")
    )
    assert "these may be left: role" in elsewhere.run("teardown", typed="y\n", status=1)
    cloud.server.faults.clear()
    assert "verified" in elsewhere.run("teardown", "--yes")
    assert "could not finish" in aws_user.finish(client, status=1)
    assert len(cloud.running()) == 1
    assert cloud.queues() == [theirs]
    assert not iam.list_roles()["Roles"]
    assert not iam.list_instance_profiles()["InstanceProfiles"]
    assert not ec2.describe_launch_templates()["LaunchTemplates"]
    assert not ec2.describe_key_pairs()["KeyPairs"]
    groups = {one["GroupName"] for one in ec2.describe_security_groups()["SecurityGroups"]}
    assert groups == {"default", "runner-theirs"}
    assert s3.list_buckets()["Buckets"]
    assert ec2.describe_images(Owners=["self"])["Images"]

    eventually(lambda: all(process.poll() is not None for process in cloud.processes.values()))
    elsewhere.run("teardown", job, "--yes", "--purge")
    assert not s3.list_buckets()["Buckets"]
    assert not ec2.describe_images(Owners=["self"])["Images"]
    assert "Nothing to remove" in elsewhere.run("teardown", "--purge")


def test_a_detached_job_can_be_watched_and_cancelled(aws_user, cloud, web):
    job = aws_user.job([("ToText", web.gate("/slow.pdf", PDF)[0])])
    aws_user.run("apply", job, "--detach")
    follower = aws_user.start("logs", job, "--follow")
    eventually(lambda: "job opened" in follower.stdout.readline())
    assert aws_user.run("cancel", job).endswith(": cancelled\n")
    eventually(lambda: not cloud.running())
    assert [job["state"] for job in aws_user.status()["jobs"]] == ["cancelled"]


def test_max_cost_stops_a_job_and_reports_what_it_has(aws_user, cloud, web):
    lines = [("ToText", web.gate("/slow.pdf", PDF)[0])]
    job = aws_user.job(lines, fleet={"max_cost": 3, "aws": {"hourly_price": 3600}})
    assert "fleet.max_cost ($3)" in aws_user.run("apply", job, status=1)
    assert job.rows[0]["error"].startswith("not finished")
    assert not cloud.running()


def test_plan_and_doctor_change_nothing_and_name_the_fix(cloud, user):
    job = one_pdf(user, fleet={"provider": "aws", "max_workers": 2})
    planned = user.run("plan", job)
    assert "On-Demand m7g.large; manager t4g.small" in planned
    assert "built-in us-east-1" in planned
    assert "Bake one with" in planned

    def small_quota(call):
        return call.action == "servicequotas:GetServiceQuota" and Response(
            '{"Quota": {"Value": 4}}'
        )

    cloud.server.faults.append(small_quota)
    told = user.run("doctor", job, status=1)
    assert "needs 6 On-Demand vCPUs and your quota is 4" in told
    assert "runner bake" in told
    cloud.server.bake()
    user.run("doctor", job, "--set=fleet.max_workers=1")
    assert not any("Create" in call.action or "Put" in call.action for call in cloud.server.calls)
    user.env["AWS_ACCESS_KEY_ID"] = user.env["AWS_SECRET_ACCESS_KEY"] = ""
    assert "no usable AWS credentials" in user.run("doctor", job, status=1)
