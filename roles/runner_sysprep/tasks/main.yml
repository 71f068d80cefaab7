---
- name: Keep the rest of this boot's journal off the disk
  ansible.builtin.command: journalctl --relinquish-var
  changed_when: true

- name: Make cloud-init treat the next boot as the first
  ansible.builtin.command: cloud-init clean --logs
  changed_when: true

# One task, and the last, because it takes away the means to connect. An empty machine id is
# filled in at boot; a missing one would also make systemd enable every unit it has a preset for.
- name: Remove caches, the machine id, host keys and authorised keys
  ansible.builtin.shell:
    cmd: |
      set -e
      rm -rf {{ runner_sysprep_paths | join(' ') }}
      truncate --size 0 /etc/machine-id
      ln -sf /etc/machine-id /var/lib/dbus/machine-id
      rm -f /etc/ssh/ssh_host_* /root/.ssh/authorized_keys /home/*/.ssh/authorized_keys
      sync --file-system /
  changed_when: true
