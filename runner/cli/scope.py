"""The fleets that a command is about: the spec's, or all of them."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from runner.backends.protocols import Backend
from runner.client import places
from runner.client.overview import NamedFleet, fleets_in
from runner.errors import RunnerError
from runner.spec import default_spec, load_spec


class Scope:
    """A region that cannot be reached stops no work elsewhere, but the command then exits 1."""

    def __init__(self, path: Path | None, overrides: Sequence[str]) -> None:
        self.spec = load_spec(path, overrides) if path else None
        chosen = self.spec or (default_spec(overrides) if overrides else None)
        self.name = chosen.fleet.name if chosen else None
        self.backends: list[Backend] = []
        self.fleets: list[NamedFleet] = []
        self._is_incomplete = False
        if chosen:
            self.backends.append(places.backend_for(chosen))
        else:
            self.backends = places.all_backends(self._unreachable)
        self.look_again()

    def _unreachable(self, region: str, error: RunnerError, was_used: bool) -> None:
        click.echo(f"cannot look at AWS {region}: {error}", err=True)
        self._is_incomplete |= was_used

    def look_again(self) -> None:
        known = {(fleet.backend, fleet.name): fleet for fleet in self.fleets}
        found = fleets_in(self.backends, self.name)
        self.fleets = [known.get((fleet.backend, fleet.name), fleet) for fleet in found]

    def __enter__(self) -> Scope:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if self._is_incomplete and not kind:
            sys.exit(1)
