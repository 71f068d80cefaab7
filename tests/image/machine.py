"""A booted container that stands in for an EC2 instance. Its disk is an overlay of its image."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

# The overlay is mounted in a private namespace, so it vanishes with the container.
BOOT = """
for cgroup in $CGROUPS; do mkdir "$cgroup"; echo $$ > "$cgroup/cgroup.procs"; done
mount -t overlay overlay -o "lowerdir=$1,upperdir=$2/disk,workdir=$2/work,volatile" "$2/root"
root=$2/root
shift 2
exec systemd-nspawn --boot --register=no --keep-unit --console=read-only --link-journal=no \
  --resolv-conf=copy-host --directory "$root" "$@"
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def own_cgroups():
    """This process's folders in the hierarchies that systemd manages."""
    top = Path("/sys/fs/cgroup")
    unified = top / "unified" if (top / "unified").exists() else top
    hierarchies = {"": unified, "name=systemd": top / "systemd"}
    entries = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    folders = [hierarchies[kind] / path[1:] for _, kind, path in entries if kind in hierarchies]
    return [folder for folder in folders if folder.exists()]


class Machine:
    def __init__(self, folder, layers, *, user_data, public_key, ssh_port, environment, mounts):
        """`layers` is the image, newest first. `mounts` are more options for systemd-nspawn."""
        self.folder = Path(folder)
        self.layers = [self.folder / "disk", *layers]
        for part in ("disk", "work", "root", "seed"):
            (self.folder / part).mkdir(parents=True)
        self.layers[0].chmod(0o755)

        keys = f"public-keys: ['{public_key}']\n" if public_key else ""
        names = f"instance-id: {self.folder.name}\nlocal-hostname: {self.folder.name}\n"
        (self.folder / "seed/meta-data").write_text(names + keys)
        (self.folder / "seed/user-data").write_text(user_data)
        (self.folder / "sshd.conf").write_text(f"ListenAddress 127.0.0.1:{ssh_port}\n")
        settings = " ".join(f"{name}={value}" for name, value in environment.items())
        (self.folder / "systemd.conf").write_text(f"[Manager]\nDefaultEnvironment={settings}\n")

        options = [
            f"--machine={self.folder.name}",
            f"--bind-ro={self.folder}/seed:/var/lib/cloud/seed/nocloud",
            f"--bind-ro={self.folder}/sshd.conf:/etc/ssh/sshd_config.d/test.conf",
            f"--bind-ro={self.folder}/systemd.conf:/etc/systemd/system.conf.d/test.conf",
            *mounts,
        ]
        # Two systemds in one cgroup would take each other's processes for their own.
        self.cgroups = [parent / f"runner-test-{self.folder.name}" for parent in own_cgroups()]
        lower = ":".join(map(str, layers))
        with (self.folder / "console").open("wb") as console:
            self.process = subprocess.Popen(
                ["unshare", "--mount", "sh", "-ec", BOOT, "boot", lower, self.folder, *options],
                env=os.environ | {"CGROUPS": " ".join(map(str, self.cgroups))},
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=subprocess.STDOUT,
            )

    @property
    def running(self):
        return self.process.poll() is None

    @property
    def console(self):
        return (self.folder / "console").read_text(errors="replace")

    def processes(self, program):
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [process] * (process.cmdline()[:1] == [program])
        return found

    def run(self, script):
        """The output of a shell script run as root inside, or "" until there is an inside."""
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.process.pid).children():
                if child.name() == "systemd":
                    enter = [shutil.which("nsenter"), "--all", "--target", str(child.pid)]
                    return subprocess.run(
                        [*enter, "sh", "-c", script],
                        env={"PATH": f"/usr/sbin:{os.defpath}"},
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.PIPE,
                        text=True,
                    ).stdout.strip()
        return ""

    def power_off(self):
        """An orderly shutdown, as when EC2 terminates an instance."""
        self.process.send_signal(signal.SIGTERM)
        try:
            self.process.wait(timeout=60)
        except subprocess.TimeoutExpired:
            # At a second request, systemd-nspawn kills the container.
            self.process.send_signal(signal.SIGTERM)
            self.process.wait()
        for cgroup in self.cgroups:
            for folder, _, _ in cgroup.walk(top_down=False):
                folder.rmdir()
