---
- name: Create the unprivileged user
  ansible.builtin.user:
    name: runner
    uid: "{{ runner_user_uid }}"
    system: true
    home: /var/lib/runner
    skeleton: /dev/null
    shell: /usr/sbin/nologin
