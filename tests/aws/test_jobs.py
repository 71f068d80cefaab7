"""Whole jobs on moto, with a real process for every instance."""

import base64
from collections import Counter
from io import BytesIO
from zipfile import ZipFile

import pypdfium2
import pytest

from runner.addressing import digest
from runner.protocol import WORK
from tests.support.user import ANALYSES, PDF, STORY, book, distinct_pdf, eventually

pytestmark = pytest.mark.aws


def test_results_equal_the_local_fleets_and_nothing_is_left(aws_user, user, cloud, web):
    lines = [(name, web.serve("/book.txt", book(30).encode())) for name in ANALYSES]
    lines += [(name, "almanac.pdf") for name in ("ToText", "ToHTML", "ToImage", "POS")]
    lines += [("POS", f"{web.url}/gone.txt")]
    jobs = []
    for someone in (aws_user, user):
        someone.file("almanac.pdf", PDF)
        jobs.append(someone.job(lines, n=4))
    assert "no instance or queue is left" in aws_user.run("apply", jobs[0], status=3)
    assert not cloud.running()
    assert not cloud.queues()
    assert not cloud.server.groups
    user.run("apply", jobs[1], status=3)
    assert jobs[0].results == jobs[1].results
    assert [row["status"] for row in jobs[0].rows] == ["ok"] * 7 + ["error"]
    assert "job closed" in aws_user.run("logs", jobs[0])

    def uploads():
        puts = [call for call in cloud.server.calls if call[:2] == ("user", "s3:PutObject")]
        return [
            call.resource
            for call in puts
            if "/models/" in call.resource or "/inputs/" in call.resource
        ]

    first = uploads()
    aws_user.run("apply", jobs[0], status=3)
    assert uploads() == first
    assert all(row["cached"] for row in jobs[0].rows[:7])


def test_workers_follow_n_up_to_the_maximum(aws_user, cloud, web):
    url, opened = web.gate("/slow.pdf", PDF)
    cloud.boot = lambda settings: (
        [] if settings["role"] == "manager" or not cloud.count("worker") > 1 else None
    )
    for name, lines, wanted in (("first", 10, 4), ("second", 2, 5), ("third", 30, 6)):
        job = aws_user.job([("ToText", url)] * lines, name, n=3)
        aws_user.run("apply", job, "--detach")
        eventually(lambda wanted=wanted: len(cloud.running("worker")) == wanted)
        assert eventually(lambda wanted=wanted: cloud.count("worker") >= wanted)
        assert cloud.count("worker") == wanted
    status = aws_user.status(job)
    assert Counter(node["role"] for node in status["nodes"]) == {"manager": 1, "worker": 6}
    assert sorted(job["lines"] for job in status["jobs"]) == [2, 10, 30]
    opened.set()
    aws_user.run("apply", job)
    assert cloud.most_at_once == 7
    assert len(job.rows) == 30


def test_three_clients_starting_together_share_one_manager(aws_user, cloud, web):
    gates = [web.gate(f"/{number}.pdf", distinct_pdf(number)) for number in range(3)]
    jobs = [aws_user.job([("ToText", url)], f"job{at}") for at, (url, _) in enumerate(gates)]
    clients = [aws_user.start("apply", job) for job in jobs]
    eventually(lambda: len(set(web.requests)) == 3)
    for _, opened in gates:
        opened.set()
    for client, job, (url, _) in zip(clients, jobs, gates, strict=True):
        aws_user.finish(client)
        assert [(row["source"], row["status"]) for row in job.rows] == [(url, "ok")]
    assert cloud.count("manager") == 1
    assert not cloud.running()


def test_s3_sources_are_read_and_revalidated(aws_user, cloud):
    s3 = cloud.server.client("s3")
    s3.create_bucket(Bucket="corpus")
    s3.put_object(Bucket="corpus", Key="a b#1.pdf", Body=PDF)
    job = aws_user.job([("ToText", "s3://corpus/a b#1.pdf"), ("ToText", "s3://corpus/no.pdf")], n=2)
    aws_user.run("apply", job, "--set", "terminate=false", status=3)
    assert [row["error"] for row in job.rows] == [None, "no such object in S3"]
    aws_user.run("apply", job, status=3)
    assert job.rows[0]["cached"]
    reads = [call for call in cloud.server.calls if call.resource.endswith(":corpus/a b#1.pdf")]
    assert "If-None-Match" in reads[-1].parameters
    given = cloud.server.client("iam").get_role_policy(
        RoleName="runner-us-east-1-default-worker", PolicyName="read-corpus"
    )
    assert given["PolicyDocument"]["Statement"][0]["Resource"] == ["arn:aws:s3:::corpus/*"]
    # That policy, not the printed one, is what allows these.
    cloud.server.calls[:] = [call for call in cloud.server.calls if ":corpus" not in call.resource]


def test_private_addresses_need_the_specs_word(aws_user, web):
    other = f"http://localhost:{web.server_port}/a.pdf"
    lines = [("ToText", other), ("ToText", "https://example.org/a.pdf")]
    web.serve("/a.pdf", PDF)
    fetch = {"allow_private": None, "mirrors": {"https://example.org": web.url}}
    aws_user.run("apply", job := aws_user.job(lines, n=2, fetch=fetch), status=3)
    assert "private address refused" in job.rows[0]["error"]
    assert job.rows[1]["status"] == "ok"


def test_a_small_line_costs_at_most_six_requests(aws_user, cloud):
    """Less the polling, which goes by the second; benchmarks/load.py counts that too."""
    lines = [("ToText", aws_user.file(f"{at}.pdf", distinct_pdf(at))) for at in range(100)]
    aws_user.run("apply", aws_user.job(lines, n=100))
    billed = [
        call
        for call in cloud.server.calls
        if any(part in call.resource for part in ("/inputs/", "/results/", "/work/", "/seen/"))
        or (call.resource.endswith("-tasks") and call.action != "sqs:ChangeMessageVisibility")
    ]
    assert 5 * len(lines) <= len(billed) <= 6 * len(lines)


def test_a_worker_reads_a_long_pdf_once_for_all_its_shards(aws_user, cloud):
    path = aws_user.folder / "long.pdf"
    with pypdfium2.PdfDocument.new() as pdf:
        for _ in range(60):
            pdf.new_page(20, 20)
        pdf.save(path)
    job = aws_user.job([("ToImage", path.name)], pdf={"pages": "all", "dpi": 600})
    aws_user.run("apply", job)
    assert len(ZipFile(BytesIO(job.results[0])).namelist()) == 60
    copy = WORK + digest(path.read_bytes())
    uses = [call.action for call in cloud.server.calls if call.resource.endswith(copy)]
    assert uses == ["s3:PutObject", "s3:GetObject"]


def test_what_first_use_creates_is_private_and_tagged(aws_user, cloud):
    cloud.boot = lambda settings: None
    aws_user.env["AWS_SECRET_ACCESS_KEY"] = "the-users-secret"
    job = aws_user.job([("POS", aws_user.file("a.txt", STORY))], fleet={"aws": {"spot": True}})
    aws_user.run("apply", job, "--detach")
    s3, ec2 = cloud.server.client("s3"), cloud.server.client("ec2")
    [bucket] = [{"Bucket": one["Name"]} for one in s3.list_buckets()["Buckets"]]
    assert all(s3.get_public_access_block(**bucket)["PublicAccessBlockConfiguration"].values())
    assert s3.get_bucket_encryption(**bucket)["ServerSideEncryptionConfiguration"]["Rules"]
    [rule] = s3.get_bucket_lifecycle_configuration(**bucket)["Rules"]
    assert (rule["Filter"], rule["Expiration"]) == ({"Prefix": "scratch/"}, {"Days": 7})
    ours = [{"Name": "tag:runner:managed", "Values": ["true"]}]
    [group] = ec2.describe_security_groups(Filters=ours)["SecurityGroups"]
    assert group["IpPermissions"] == []

    def sent(action):
        return [call.parameters for call in cloud.server.calls if call.action == action]

    for template in sent("ec2:CreateLaunchTemplate"):
        assert template["LaunchTemplateData.MetadataOptions.HttpTokens"] == "required"
        assert template["LaunchTemplateData.IamInstanceProfile.Name"].startswith("runner-us-east-1")
        assert not any("InstanceMarketOptions" in key for key in template)
        assert len(base64.b64decode(template["LaunchTemplateData.UserData"])) < 16_384
    assert "the-users-secret" not in str(cloud.launched) + str(cloud.server.calls)
    workers, manager = sent("autoscaling:CreateAutoScalingGroup")
    spread = "MixedInstancesPolicy.InstancesDistribution."
    assert workers[spread + "OnDemandPercentageAboveBaseCapacity"] == "0"
    assert workers[spread + "SpotAllocationStrategy"] == "price-capacity-optimized"
    assert sum(key.endswith(".InstanceType") for key in workers) >= 3
    assert not any(key.startswith("Mixed") for key in manager)
    order = [call.action for call in cloud.server.calls if call.action.startswith("autoscaling:")]
    assert order[-2:] == [
        "autoscaling:PutScheduledUpdateGroupAction",
        "autoscaling:SetDesiredCapacity",
    ]


def test_a_worker_cannot_launch_or_end_instances(printed_policies, is_allowed):
    actions = {it for one in printed_policies["worker"]["Statement"] for it in one["Action"]}
    assert {action.partition(":")[0] for action in actions} == {"s3", "sqs"}
    bucket = "arn:aws:s3:::runner-store-1-us-east-1-an"
    assert is_allowed("worker", "s3:PutObject", f"{bucket}/results/v1/x")
    assert not is_allowed("worker", "s3:PutObject", f"{bucket}/fleets/v1/default")
    assert not is_allowed("worker", "s3:PutObject", f"{bucket}/models/v1/x")
    assert not is_allowed("manager", "ec2:RunInstances", "*")
