import pytest


@pytest.fixture(autouse=True, scope="package")
def runner_home(tmp_path_factory):
    """One home for all these tests, so that the models are prepared once."""
    with pytest.MonkeyPatch.context() as patch:
        home = tmp_path_factory.mktemp("nlp-home")
        patch.setenv("RUNNER_HOME", str(home))
        yield home
