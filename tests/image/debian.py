"""A Debian 13 tree that stands in for Debian's AMI: systemd, sshd, cloud-init and `admin`."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import platformdirs
from filelock import FileLock

CACHE = Path(os.environ.get("RUNNER_TEST_CACHE") or platformdirs.user_cache_path("runner-tests"))
PACKAGES = "ca-certificates cloud-init dbus openssh-server python3-apt sudo systemd-sysv"

# The containers share the host's network, so cloud-init must neither configure it nor look for a
# metadata service. Its user data comes from a folder.
CLOUD_CONFIG = """\
datasource_list: [NoCloud]
network: {config: disabled}
growpart: {mode: "off"}
resize_rootfs: false
apt: {preserve_sources_list: true}
ssh_genkeytypes: [ed25519]
system_info:
  default_user: {name: admin, sudo: "ALL=(ALL) NOPASSWD:ALL", shell: /bin/bash, lock_passwd: true}
"""


def obstacle() -> str | None:
    """Why this machine cannot boot the tree, if it cannot."""
    if not hasattr(os, "geteuid") or os.geteuid() != 0:
        return "booting a container needs root"
    missing = [tool for tool in ("debootstrap", "systemd-nspawn", "ssh") if not shutil.which(tool)]
    return f"not installed: {', '.join(missing)}" if missing else None


def base_tree() -> Path:
    recipe = hashlib.sha256((PACKAGES + CLOUD_CONFIG).encode()).hexdigest()[:12]
    tree = CACHE / f"trixie-{recipe}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "lock"):
        if not tree.exists():
            partial = CACHE / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            _install(partial)
            partial.rename(tree)
    return tree


def _install(tree: Path) -> None:
    # A mount namespace of its own keeps an interrupted debootstrap from leaving /proc mounted.
    _run("unshare", "--mount", "debootstrap", "--variant=minbase", "trixie", tree)
    # Whatever the host's apt needs to reach its mirror, the container's needs too.
    (tree / "etc/apt/apt.conf.d/90host").write_text(_run("apt-config", "dump", "Acquire"))
    (tree / "etc/dpkg/dpkg.cfg.d/unsafe-io").write_text("force-unsafe-io\n")
    install = "DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends"
    inside = ("unshare", "--pid", "--fork", "--mount-proc", f"--root={tree}")
    _run(*inside, "sh", "-ec", f"apt-get update; {install} {PACKAGES}")
    (tree / "etc/cloud/cloud.cfg.d/90-container.cfg").write_text(CLOUD_CONFIG)
    (tree / "etc/machine-id").write_text("")
    (tree / "var/lib/dbus/machine-id").unlink(missing_ok=True)
    for key in (tree / "etc/ssh").glob("ssh_host_*"):
        key.unlink()


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout
