---
- name: Require Debian 13
  ansible.builtin.assert:
    that:
      - ansible_facts.distribution == 'Debian'
      - ansible_facts.distribution_major_version == '13'
    fail_msg: These roles need Debian 13, not {{ ansible_facts.distribution }} {{ ansible_facts.distribution_version }}.
    quiet: true

# Nodes live for minutes and are updated by refreshing their image.
- name: Turn off unattended upgrades
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: stopped
    masked: true
  loop: [apt-daily.timer, apt-daily-upgrade.timer]

- name: Fetch the package lists
  ansible.builtin.apt:
    update_cache: true
    lock_timeout: "{{ runner_system_lock_timeout }}"
  changed_when: false

- name: Apply updates
  ansible.builtin.apt:
    upgrade: dist
    autoremove: true
    lock_timeout: "{{ runner_system_lock_timeout }}"
  register: runner_system_upgrade

- name: Install what fetches uv
  ansible.builtin.apt:
    name: [ca-certificates, python3-packaging, python3-venv]
    install_recommends: false
    lock_timeout: "{{ runner_system_lock_timeout }}"
