"""Starting a new job from a commented example."""

import shlex
from pathlib import Path

import click

from runner.errors import UsageError
from runner.paths import bundled

STARTER = Path(__file__).with_name("starter")


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
def init(folder: Path) -> None:
    """Write a commented spec and list that run as they are."""
    files = {
        folder / "job.yaml": STARTER / "job.yaml",
        folder / "list.txt": STARTER / "list.txt",
        folder / "example.pdf": bundled("jobspecs/sample/almanac.pdf"),
        folder / "jobspec.schema.json": bundled("schemas/jobspec.schema.json"),
    }
    if taken := [str(target) for target in files if target.exists()]:
        raise UsageError(f"this would overwrite {', '.join(taken)}; name another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for target, source in files.items():
            target.write_bytes(source.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from error
    click.echo(f"Wrote {', '.join(map(str, files))}")
    click.echo(f"Run it: runner apply {shlex.quote(str(folder / 'job.yaml'))}")
