---
# The job exits with 0 only if its line succeeded. Its /tmp is private and vanishes with it.
- name: Run a one-line job
  ansible.builtin.command:
    argv:
      - systemd-run
      - --unit=runner-smoke
      - --property=RuntimeMaxSec={{ runner_smoke_timeout }}
      - --expand-environment=no
      - --wait
      - --pipe
      - --collect
      - --quiet
      - /bin/sh
      - -ec
      - |
        cd /tmp
        echo {{ runner_smoke_text | quote }} > smoke.txt
        printf '%s\tsmoke.txt\n' {{ runner_smoke_operation | quote }} > list.txt
        /opt/runner/venv/bin/runner run list.txt report.html 1 terminate \
          --set nlp.language={{ runner_smoke_language | quote }} \
          --set nlp.models={{ runner_smoke_models | quote }}
  changed_when: false
