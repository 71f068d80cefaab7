"""Where this machine keeps runner's state, and where the package keeps its data."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def home() -> Path:
    chosen = os.environ.get("RUNNER_HOME") or platformdirs.user_data_path("runner")
    return Path(chosen).expanduser().absolute()


def published_models() -> Path:
    """Stanza's published packages, laid out like stanza_resources."""
    return home() / "models"


def bundled(name: str) -> Path:
    """A top-level file or folder of the checkout, which the wheel carries inside the package."""
    package = Path(__file__).parent
    in_wheel = package / "bundled" / name
    return in_wheel if in_wheel.exists() else package.parent / name


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `target` in one step, or vanishes on failure."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        yield scratch
        scratch.replace(target)
    except BaseException:
        scratch.unlink(missing_ok=True)
        raise
