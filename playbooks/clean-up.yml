---
# Removes what an interrupted bake left: -e runner_bake_name=NAME. `runner bake` runs it on Ctrl-C.
- name: Clean up after a bake
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove what the bake launched
      ansible.builtin.import_tasks: tasks/clean-up.yml
