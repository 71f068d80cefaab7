"""Local sources for what a builder would download, found on this machine."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytimeparse2

from runner.client.wheel import WHEEL

MODELS = Path(__file__).parent.parent / "models"
PYTHON = Path(sys.base_prefix).resolve()
UV_CACHE = "/srv/uv-cache"
CERTIFICATES = "/srv/certificates.crt"
INDEX_SETTINGS = ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL")


def local_build(folder):
    """A folder with a `+local` wheel of a small dependency, standing in for torch's `+cpu` one."""
    pins = (Path(__file__).parent.parent.parent / "constraints.txt").read_text()
    version = re.search(r"^pytimeparse2==(\S+)", pins, re.MULTILINE)[1] + "+local"
    info = f"pytimeparse2-{version}.dist-info"
    members = {
        "pytimeparse2.py": Path(pytimeparse2.__file__).read_text(),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: pytimeparse2\nVersion: {version}\n",
        f"{info}/WHEEL": WHEEL,
    }
    members[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*members, f"{info}/RECORD"])
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"pytimeparse2-{version}-py3-none-any.whl", "w") as wheel:
        for name, content in members.items():
            wheel.writestr(zipfile.ZipInfo(name), content)
    return folder


def variables(scratch):
    # The index's torch may be a CUDA build of gigabytes. Linking to the cache saves copying it.
    environment = {"UV_CACHE_DIR": UV_CACHE, "UV_LINK_MODE": "symlink"}
    environment |= {name: os.environ[name] for name in INDEX_SETTINGS if name in os.environ}
    if "SSL_CERT_FILE" in os.environ:
        environment |= dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT"), CERTIFICATES)
    return {
        # The system's own Python cannot be moved, so uv then downloads one.
        "runner_app_python_source": "" if PYTHON.is_relative_to("/usr") else str(PYTHON),
        "runner_app_wheels_source": str(local_build(scratch / "wheels")),
        "runner_app_environment": environment,
        "runner_models_source": str(MODELS),
    }


def mounts():
    """Options that give a container what `variables` names."""
    options = []
    if uv := shutil.which("uv"):
        cache = subprocess.check_output([uv, "cache", "dir"], text=True).strip()
        Path(cache).mkdir(parents=True, exist_ok=True)
        options.append(f"--bind={cache}:{UV_CACHE}")
    if certificates := os.environ.get("SSL_CERT_FILE"):
        options.append(f"--bind-ro={certificates}:{CERTIFICATES}")
    return options
