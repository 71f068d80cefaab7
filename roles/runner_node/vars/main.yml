---
runner_node_role: "{{ (lookup('ansible.builtin.file', runner_node_settings_file) | from_json).role }}"
