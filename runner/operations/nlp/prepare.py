"""Get a model set ready ahead of its first job, as when baking an image.

python -m runner.operations.nlp.prepare LANGUAGE PACKAGE [FOLDER]
"""

import json
import sys
from pathlib import Path

import click

from runner.errors import RunnerError
from runner.operations.contract import Options
from runner.operations.nlp import models
from runner.paths import published_models


@click.command()
@click.argument("language")
@click.argument("package")
@click.argument("folder", required=False, type=click.Path(path_type=Path, resolve_path=True))
def main(language: str, package: str, folder: Path | None) -> None:
    """Prepare the fast path for the models in FOLDER, or download the published ones first."""
    options = Options(language=language, package=package, models=str(folder or published_models()))
    before = _stored()
    try:
        operations = prepare(options, download=folder is None)
    except RunnerError as error:
        click.echo(error, err=True)
        sys.exit(error.exit_status)
    click.echo(json.dumps({"operations": operations, "changed": _stored() != before}))


def prepare(options: Options, *, download: bool) -> list[str]:
    from runner.operations.nlp.pipeline import Pipeline

    if download:
        models.download(options, [], _announce)  # The catalogue says what there is to fetch.
        models.download(options, models.available_operations(options), _announce)
    operations = models.available_operations(options)
    models.needed_files(options, operations)
    pipeline = Pipeline(options)
    pipeline.load(operations)
    for operation in operations:
        click.echo(f"{operation}: {pipeline.method(operation)}", err=True)
    return operations


def _announce(name: str, done: int, total: int) -> None:
    if done == total:
        click.echo(f"Downloaded {name}", err=True)


def _stored() -> set[Path]:
    folders = models.prepared_folder(), published_models()
    return {path for folder in folders for path in folder.rglob("*")}


if __name__ == "__main__":
    main()
