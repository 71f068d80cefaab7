---
- name: Write the node's settings
  ansible.builtin.copy:
    src: "{{ runner_node_settings_file }}"
    dest: /etc/runner/node.json
    mode: "0644"
  register: runner_node_settings

# Enabled too: user data runs once, and a stopped instance may be started again.
- name: Start runner-{{ runner_node_role }}
  ansible.builtin.systemd_service:
    name: runner-{{ runner_node_role }}.service
    enabled: true
    state: "{{ 'restarted' if runner_node_settings is changed else 'started' }}"
