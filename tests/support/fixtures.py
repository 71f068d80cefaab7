import os

import pytest

from tests.support.user import User


@pytest.fixture(scope="session")
def nlp_cache(tmp_path_factory):
    """Shared by all users and xdist processes, so that the fast path is prepared once."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "nlp-cache"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def new_user(tmp_path, nlp_cache):
    users = []

    def make(**defaults):
        users.append(User(tmp_path / f"user{len(users)}", nlp_cache, **defaults))
        return users[-1]

    yield make
    for user in users:
        user.leave()


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture
def aws_server(monkeypatch, tmp_path):
    from tests.support.aws_server import REGION, AwsServer

    with AwsServer() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        monkeypatch.setenv("AWS_REGION", REGION)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "user")
        monkeypatch.setenv("RUNNER_HOME", str(tmp_path / "home"))
        yield server
