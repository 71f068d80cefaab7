---
- name: Wait for the builder
  ansible.builtin.import_role:
    name: runner_builder
    tasks_from: connect

- name: Update Debian
  ansible.builtin.import_role:
    name: runner_system

- name: Create the user
  ansible.builtin.import_role:
    name: runner_user

- name: Install Python and runner
  ansible.builtin.import_role:
    name: runner_app
  vars:
    runner_app_wheel: "{{ hostvars.localhost.runner_wheel.path }}"

- name: Install the units
  ansible.builtin.import_role:
    name: runner_service

- name: Install the models
  ansible.builtin.import_role:
    name: runner_models

- name: Decide whether there is anything new to make an image of
  ansible.builtin.set_fact:
    runner_image_wanted: "{{ not hostvars.localhost.runner_image_current or runner_system_upgrade is changed }}"

- name: Test and seal the builder
  when: runner_image_wanted
  block:
    - name: Run a job
      ansible.builtin.import_role:
        name: runner_smoke
      vars:
        runner_smoke_operation: "{{ runner_models_operations | first }}"
        runner_smoke_language: "{{ runner_models_language }}"
        runner_smoke_models: "{{ runner_models_setting }}"

    - name: Seal it
      ansible.builtin.import_role:
        name: runner_sysprep

- name: Note that every step succeeded
  ansible.builtin.set_fact:
    runner_provisioned: true
