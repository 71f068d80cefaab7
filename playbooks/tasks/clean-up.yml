---
- name: Remove the builder, then an unfinished image
  block:
    - name: Remove the builder
      ansible.builtin.import_role:
        name: runner_builder
        tasks_from: remove
      vars:
        runner_builder_name: "{{ runner_bake_name }}"
  always:
    - name: Remove an unfinished image
      ansible.builtin.import_role:
        name: runner_image
        tasks_from: discard
      vars:
        runner_image_name: "{{ runner_bake_name }}"
      when: runner_image_made is undefined
