"""Checks of all that a job needs around it, each with its fix. Changes nothing."""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from runner.backends.machine import machine_cores, usable_memory
from runner.client.draft import Draft
from runner.client.places import wanted_settings
from runner.errors import RunnerError, UsageError
from runner.operations import engine
from runner.operations.nlp import models
from runner.operations.nlp.catalogue import CATALOGUE
from runner.paths import home


class Finding(NamedTuple):
    topic: str
    is_fine: bool
    text: str
    """What was found or, if it is not fine, the cause and the fix."""


def checked(topic: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(topic, True, check())
    except RunnerError as error:
        return Finding(topic, False, str(error))


def examine(draft: Draft) -> Iterator[Finding]:
    if draft.analyses:
        yield checked("models", lambda: check_models(draft))
    if draft.spec.fleet.provider == "local":
        yield checked("machine", lambda: check_machine(draft))
        return
    from runner.backends.aws.checkup import Checkup

    checkup = Checkup(wanted_settings(draft.spec), draft.needs)
    for topic, check in checkup.groundwork().items():
        yield (finding := checked(topic, check))
        if not finding.is_fine:
            return
    yield checked("quotas", checkup.quotas)
    yield checked("image", checkup.image)


def check_models(draft: Draft) -> str:
    options = draft.options
    name = f"{options.language}: {draft.spec.nlp.models}"
    if not draft.spec.model_folder:
        if draft.spec.fleet.provider == "aws":
            return f"{name} come with the image"
        is_known = Path(options.models, CATALOGUE).exists()
        if is_known and (
            lacking := set(draft.analyses) - set(models.available_operations(options))
        ):
            raise UsageError(f"{name} cannot do {', '.join(lacking)}; choose other nlp.models")
        try:
            models.needed_files(options, draft.analyses)
        except UsageError:
            return f"{name} will be downloaded on first use, to {options.models}"
    return f"{name} can do {', '.join(draft.analyses)}"


def check_machine(draft: Draft) -> str:
    folder = next(path for path in (home(), *home().parents) if path.exists())
    if not os.access(folder, os.W_OK):
        raise RunnerError(f"cannot write to {folder}; set RUNNER_HOME to a folder of yours")
    needed, free = 2 * sum(it.size for it in draft.uploads.values()), shutil.disk_usage(folder).free
    if free < needed + 10**8:
        raise RunnerError(
            f"only {free / 1e9:.1f} GB is free in {folder}; free some, or set RUNNER_HOME"
        )
    if draft.analyses and usable_memory() < (memory := engine("nlp").memory(draft.options)):
        raise RunnerError(
            f"the models need {memory / 1e9:.1f} GB of memory; use fleet.provider=aws"
        )
    return f"{machine_cores()} cores, {free / 1e9:,.0f} GB free in {home()}"
