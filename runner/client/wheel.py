"""Packs the running code as a wheel: the same bytes from a checkout as from an installed copy.

`python -m runner.client.wheel FOLDER` writes the wheel there and describes it as JSON.
"""

import base64
import hashlib
import json
import sys
import tomllib
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from runner.version import VERSION

PACKAGE = Path(__file__).parent.parent
WHEEL = b"Wheel-Version: 1.0\nGenerator: runner\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_wheel(folder: Path) -> Path:
    distribution = metadata.distribution("runner")
    stem = f"runner-{distribution.version}"
    info = f"{stem}.dist-info"
    # The README follows the headers. Editing it is no reason to bake again.
    headers, _, _ = (distribution.read_text("METADATA") or "").partition("\n\n")
    members = dict(sorted(_package_files())) | {
        f"{info}/METADATA": f"{headers.rstrip()}\n".encode(),
        f"{info}/entry_points.txt": (distribution.read_text("entry_points.txt") or "").encode(),
        f"{info}/WHEEL": WHEEL,
    }
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in members.items()]
    members[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()

    wheel = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in members.items():
            # Undated and uncompressed, so the bytes depend on neither the clock nor zlib.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data)
    return wheel


def _package_files() -> Iterator[tuple[str, bytes]]:
    for source, target in _roots().items():
        for path in source.rglob("*") if source.is_dir() else [source]:
            inner = path.relative_to(source)
            litter = any(part.startswith(".") or part == "__pycache__" for part in inner.parts)
            if path.is_file() and not litter:
                yield (target / inner).as_posix(), path.read_bytes()


def _roots() -> dict[Path, Path]:
    """Where each part of the wheel is now, and where it goes."""
    roots = {PACKAGE: Path("runner")}
    if not (PACKAGE / "bundled").exists():
        checkout = PACKAGE.parent
        project = tomllib.loads((checkout / "pyproject.toml").read_text(encoding="utf-8"))
        bundled = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
        roots |= {checkout / source: Path(target) for source, target in bundled.items()}
    return roots


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


if __name__ == "__main__":
    written = write_wheel(Path(sys.argv[1]))
    description = {
        "path": str(written),
        "version": VERSION,
        "digest": _digest(written.read_bytes()),
    }
    json.dump(description, sys.stdout)
