---
# Updates the newest image into a new one and prunes old ones. Running fleets keep theirs.
- name: Bake from the newest image
  ansible.builtin.import_playbook: bake-ami.yml
  vars:
    runner_image_refresh: true

- name: Prune old images
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Prune
      ansible.builtin.import_role:
        name: runner_image
        tasks_from: prune
      vars:
        runner_image_models: "{{ runner_models }}"
