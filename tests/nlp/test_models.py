import hashlib
import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import stanza
from msgspec.structs import replace
from stanza.resources import common

from runner.errors import RunnerError, UsageError
from runner.operations.contract import Options
from runner.operations.nlp import models
from tests.nlp.analysing import EXACT, FAST, MODELS, OPERATIONS, linked_models

PUBLISHED_SHAPE = {
    "url": "unused",
    "english": {"alias": "en"},
    "en": {
        "packages": {
            "default": {"tokenize": "web_nocharlm", "mwt": "web", "pos": "web_charlm"}
            | {"lemma": "web_nocharlm", "depparse": "web_charlm", "constituency": "ptb"},
            "default_fast": {"tokenize": "web_nocharlm", "pos": "web_nocharlm", "lemma": "identity"}
            | {"depparse": "web_nocharlm", "optional": {"constituency": "ptb"}},
        },
        "tokenize": {"web_nocharlm": {}},
        "mwt": {"web": {}},
        "lemma": {"web_nocharlm": {"dependencies": [{"model": "pretrain", "package": "glove"}]}},
        "pos": {
            "web_nocharlm": {},
            "web_charlm": {"dependencies": [{"model": "forward_charlm", "package": "news"}]},
        },
        "depparse": {"web_nocharlm": {}, "web_charlm": {}},
        "constituency": {"ptb": {}},
    },
}


def ignore(*_):
    pass


def edit_catalogue(folder, change):
    resources = json.loads((folder / "resources.json").read_text())
    change(resources["en"])
    (folder / "resources.json").write_text(json.dumps(resources))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The small models, published on loopback as Stanza publishes its own."""
    root = linked_models(tmp_path / "hub")
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        resources = json.loads((root / "resources.json").read_text())
        resources["url"] = url + "/{lang}/{filename}"
        for file in root.glob("en/*/*.pt"):
            md5 = hashlib.md5(file.read_bytes()).hexdigest()
            resources["en"][file.parent.name]["small"]["md5"] = md5
        catalogue = root / f"resources_{stanza.__resources_version__}.json"
        catalogue.write_text(json.dumps(resources))
        monkeypatch.setenv("STANZA_RESOURCES_URL", url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("STANZA_MODEL_URL", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        options = Options(models=str(tmp_path / "new" / "models"))
        yield SimpleNamespace(
            root=root, url=url, catalogue=catalogue, requests=requests, options=options
        )
        server.shutdown()


@pytest.mark.parametrize(
    ("package", "operation", "processors"),
    [
        ("default", "POS", "tokenize,pos"),
        ("default", "DEPENDENCY", "tokenize,pos,lemma,depparse"),
        ("default_fast", "CONSTITUENCY", "tokenize,pos,constituency"),
        ("default_fast", "DEPENDENCY", "tokenize,pos,lemma,depparse"),
        ("web_nocharlm", "DEPENDENCY", "tokenize,pos,lemma,depparse"),
    ],
)
def test_needed_files_are_those_that_stanza_would_load(tmp_path, package, operation, processors):
    chosen = dict.fromkeys(processors.split(","), package)
    loaded = common.maintain_processor_list(PUBLISHED_SHAPE, "en", None, chosen)
    loaded = common.flatten_processor_list(common.add_dependencies(PUBLISHED_SHAPE, "en", loaded))
    expected = {f"en/{kind}/{name}.pt" for kind, name in loaded if name != "identity"}
    (tmp_path / "resources.json").write_text(json.dumps(PUBLISHED_SHAPE))
    for name in expected:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    options = Options(language="English", models=str(tmp_path), package=package)
    assert set(models.needed_files(options, [operation])) == {"resources.json", *expected}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"language": "xx"}, "no language 'xx'"),
        ({"package": "best"}, "no package 'best' for language 'en'; its packages are: default"),
        ({"models": str(MODELS / "en")}, "is not laid out like stanza_resources"),
    ],
)
def test_models_that_do_not_exist_are_named(change, cause):
    with pytest.raises(UsageError, match=cause):
        models.needed_files(replace(FAST, **change), ["POS"])


def test_a_missing_file_stops_only_the_operations_that_need_it(tmp_path):
    options = Options(models=str(linked_models(tmp_path)))
    (tmp_path / "en/lemma/small.pt").unlink()
    assert "en/pos/small.pt" in models.needed_files(options, ["POS"])
    with pytest.raises(UsageError, match=r"lemma/small\.pt is missing"):
        models.needed_files(options, ["DEPENDENCY"])


def test_a_language_may_have_no_constituency_model(tmp_path):
    options = Options(models=str(linked_models(tmp_path)))
    edit_catalogue(tmp_path, lambda english: english["packages"]["default"].pop("constituency"))
    assert models.available_operations(options) == ["POS", "DEPENDENCY"]
    with pytest.raises(UsageError, match="CONSTITUENCY needs a constituency model"):
        models.needed_files(options, OPERATIONS)


def test_a_fingerprint_follows_the_content_of_just_the_files_needed(tmp_path):
    options = Options(models=str(linked_models(tmp_path)))
    (tmp_path / "en/depparse/small.pt").unlink()
    (tmp_path / "en/depparse/small.pt").write_bytes(b"retrained")
    assert models.fingerprint("POS", options) == models.fingerprint("POS", FAST)
    assert models.fingerprint("POS", EXACT) != models.fingerprint("POS", FAST)
    assert models.fingerprint("DEPENDENCY", options) != models.fingerprint("DEPENDENCY", FAST)


def test_the_catalogue_alone_gives_the_fingerprint(hub):
    models.download(hub.options, [], ignore)
    assert models.fingerprint("DEPENDENCY", hub.options) == models.fingerprint("DEPENDENCY", FAST)


def test_only_missing_files_are_downloaded(hub):
    progress = []
    models.download(hub.options, ["POS"], lambda *step: progress.append(step))
    needed = models.needed_files(hub.options, ["POS"])
    assert [name for name, done, total in progress if done == total] == needed
    hub.requests.clear()
    models.download(hub.options, ["POS"], ignore)
    assert hub.requests == []
    models.download(hub.options, ["CONSTITUENCY"], ignore)
    assert hub.requests == [f"/{hub.catalogue.name}", "/en/constituency/small.pt"]


def test_clients_that_race_download_each_file_once(hub):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: models.download(hub.options, OPERATIONS, ignore), range(4)))
    assert len(hub.requests) == len(models.needed_files(hub.options, OPERATIONS))


def test_models_may_come_from_a_mirror(hub, monkeypatch):
    (hub.root / "mirror").mkdir()
    (hub.root / "en").rename(hub.root / "mirror" / "en")
    monkeypatch.setenv("STANZA_MODEL_URL", hub.url + "/mirror/{lang}/{filename}")
    models.download(hub.options, ["POS"], ignore)
    assert "/mirror/en/pos/small.pt" in hub.requests


@pytest.mark.parametrize(("served", "cause"), [(None, "404"), (b"half a file", "damaged")])
def test_a_failed_download_says_why_and_leaves_nothing(hub, tmp_path, served, cause):
    (hub.root / "en/pos/small.pt").unlink()
    if served:
        (hub.root / "en/pos/small.pt").write_bytes(served)
    with pytest.raises(RunnerError, match=rf"en/pos/small\.pt.*{cause}.*nlp\.models"):
        models.download(hub.options, ["POS"], ignore)
    assert list((tmp_path / "new/models/en/pos").iterdir()) == []


def test_a_web_page_is_not_kept_as_the_catalogue(hub, tmp_path):
    hub.catalogue.write_text("<html>Sign in</html>")
    with pytest.raises(RunnerError, match=r"could not download Stanza's resources\.json"):
        models.download(hub.options, ["POS"], ignore)
    assert not (tmp_path / "new/models/resources.json").exists()


def test_prepared_models_survive_a_move_to_another_machine(hub, tmp_path, monkeypatch):
    def prepare(home):
        monkeypatch.setenv("RUNNER_HOME", str(home))
        command = [sys.executable, "-m", "runner.operations.nlp.prepare", "en", "default"]
        return json.loads(subprocess.check_output(command).splitlines()[-1])

    assert prepare(tmp_path / "baked") == {"operations": list(OPERATIONS), "changed": True}
    shutil.copytree(tmp_path / "baked", tmp_path / "booted", copy_function=shutil.copy)
    hub.requests.clear()
    assert prepare(tmp_path / "booted") == {"operations": list(OPERATIONS), "changed": False}
    assert hub.requests == []


def test_all_but_running_loads_no_heavy_library():
    script = f"""
import sys
from runner.operations.contract import Document, Options, Output
from runner.operations.nlp import engine
options = Options(models={str(MODELS)!r})
engine.memory(options), engine.weight(1)
for name in {OPERATIONS}:
    engine.fingerprint(name, options), engine.cut(Document(b"Hello."), [name], options)
    engine.join(name, [Output(b"", "")])
print(*{{"torch", "stanza", "numba", "numpy"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
