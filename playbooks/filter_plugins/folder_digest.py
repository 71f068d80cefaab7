"""The `folder_digest` filter: one hash for the names and contents of a folder on the controller."""

import hashlib
from collections.abc import Callable
from pathlib import Path


def folder_digest(folder: str) -> str:
    """Empty for an empty name, which is how a role says that it has no local source."""
    if not folder:
        return ""
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise NotADirectoryError(f"{root.absolute()} is not a folder")
    digest = hashlib.sha256()
    for path in sorted(root.rglob("*", recurse_symlinks=True)):
        if path.is_file() and "__pycache__" not in path.parts:
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            digest.update(f"{path.relative_to(root).as_posix()}\0{content}\0".encode())
    return digest.hexdigest()


class FilterModule:
    def filters(self) -> dict[str, Callable[[str], str]]:
        return {"folder_digest": folder_digest}
