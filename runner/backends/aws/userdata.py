"""The first-boot script that makes a baked image a manager or a worker."""

import base64

import msgspec

from runner.protocol import NodeSettings

# The settings travel as base64, so nothing in them is ever read by the shell.
SCRIPT = """\
#!/bin/sh
set -eu
umask 022
echo {settings} | base64 -d > /run/runner-node.json
export HOME=/root LC_ALL=C.UTF-8 ANSIBLE_CONFIG=/opt/runner/ansible/ansible.cfg
/opt/runner/venv/bin/ansible-playbook /opt/runner/ansible/playbooks/bootstrap.yml \\
  < /dev/null > /var/log/runner-boot.log 2>&1 ||
  systemd-run --unit runner-boot-failure --wait \\
    /opt/runner/venv/bin/python -m runner.node /run/runner-node.json /var/log/runner-boot.log
"""


def user_data(settings: NodeSettings) -> str:
    return SCRIPT.format(settings=base64.b64encode(msgspec.json.encode(settings)).decode())
