---
- name: Wait for SSH
  ansible.builtin.wait_for_connection:
    timeout: "{{ runner_builder_ssh_timeout }}"
  become: false

- name: Wait for the first boot to finish
  ansible.builtin.command: cloud-init status --wait
  register: runner_builder_boot
  changed_when: false
  failed_when: runner_builder_boot.rc not in [0, 2] # 2 is success with warnings.

- name: Check that the builder will end itself if left alone
  ansible.builtin.systemd_service:
    name: builder-expiry.timer
  register: runner_builder_timer
  failed_when: runner_builder_timer.status.ActiveState | default('') != 'active'

- name: Ask what the builder runs
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution, platform, pkg_mgr]
