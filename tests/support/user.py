"""A user at a shell, with a home and a folder of their own."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

ROOT = Path(__file__).parents[2]
MODELS = ROOT / "tests/models"
PDF = (ROOT / "jobspecs/sample/almanac.pdf").read_bytes()
STORY = (ROOT / "jobspecs/sample/lighthouse.txt").read_text()
ANALYSES = ("POS", "CONSTITUENCY", "DEPENDENCY")


def distinct_pdf(mark):
    return PDF + f"\n% {mark}\n".encode()


def book(chapters):
    """A text long enough to be cut into shards, none of them alike."""
    return "\n\n".join(f"Chapter {number} begins.\n\n{STORY}" for number in range(chapters))


def eventually(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.05)
    return found


class Job:
    def __init__(self, spec):
        self.spec = spec
        self.report = spec.parent / "out" / f"{spec.stem}.html"

    def __fspath__(self):
        return str(self.spec)

    @property
    def rows(self):
        return list(map(json.loads, self.report.with_suffix(".jsonl").read_text().splitlines()))

    @property
    def results(self):
        """Each row's bytes, or its error."""
        return [
            row["error"] or (self.report.parent / row["output"]).read_bytes() for row in self.rows
        ]


class User:
    def __init__(self, folder, nlp_cache=None, **defaults):
        self.folder, self.home, self.defaults = folder, folder / "home", defaults
        self.home.mkdir(parents=True, exist_ok=True)
        if nlp_cache:
            (self.home / "nlp").symlink_to(nlp_cache)
        self.env = {"RUNNER_HOME": str(self.home)}
        self._started = []

    def file(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def job(self, lines, name="job", **settings):
        self.file(f"{name}.txt", "".join(f"{what}\t{source}\n" for what, source in lines))
        spec = {"input": f"{name}.txt", "output": f"out/{name}.html"}
        spec |= {"nlp": {"models": str(MODELS)}} | self.defaults
        for key, value in settings.items():
            spec[key] = spec.get(key, {}) | value if isinstance(value, dict) else value
        return Job(self.folder / self.file(f"{name}.yaml", yaml.safe_dump(spec)))

    def start(self, *arguments, stdin=subprocess.DEVNULL):
        process = subprocess.Popen(
            [sys.executable, "-m", "runner", *map(os.fspath, arguments)],
            cwd=self.folder,
            env=os.environ | self.env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._started.append(process)
        return process

    def finish(self, process, status=0, typed=None):
        output = process.communicate(typed, timeout=300)[0]
        assert "Traceback" not in output, output
        assert process.returncode == status, output
        return output

    def run(self, *arguments, status=0, typed=""):
        return self.finish(self.start(*arguments, stdin=subprocess.PIPE), status, typed)

    def status(self, *arguments):
        return json.loads(self.run("status", "--json", *arguments))

    def nodes(self, role):
        return [int(node["id"]) for node in self.status()["nodes"] if node["role"] == role]

    def processes(self):
        """All that runs with this user's home, whether or not runner knows of it."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("RUNNER_HOME") == str(self.home):
                    found.append(process)
        return [process for process in found if process.pid != os.getpid()]

    def leave(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        for process in self._started:
            process.wait()
            process.stdout.close()
