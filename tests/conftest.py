import os
import signal

import pytest
from hypothesis import settings

from tests.support.web import WebServer

pytest_plugins = ["tests.support.fixtures"]

# Whatever the developer's shell holds, no test may reach AWS or a proxy.
for name in list(os.environ):
    if name.startswith("AWS_") or name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
        del os.environ[name]
os.environ |= {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}

# A suite started with `&` has Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def never_the_real_home(tmp_path_factory):
    os.environ["RUNNER_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def web():
    with WebServer() as server:
        yield server
