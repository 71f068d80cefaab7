---
- name: Make a private folder
  ansible.builtin.tempfile:
    state: directory
    prefix: runner-bake-
  register: runner_scratch

# From a checkout's root, Python imports that checkout, whatever is installed.
- name: Pack the code as a wheel
  ansible.builtin.command:
    argv: ["{{ ansible_playbook_python }}", -m, runner.client.wheel, "{{ runner_scratch.path }}"]
    chdir: "{{ playbook_dir }}/.."
  register: runner_packing
  changed_when: false

- name: Note the inputs
  ansible.builtin.set_fact:
    runner_bake_name: runner-{{ now(utc=true, fmt='%Y%m%d-%H%M%S') }}-{{ '%08x' | format(4294967296 | random) }}
    runner_wheel: "{{ runner_packing.stdout | from_json }}"
    runner_models: "{{ runner_models_language }}:{{ runner_models_package }}"
    runner_inputs:
      code: "{{ (runner_packing.stdout | from_json).digest }}"
      models: "{{ runner_models_source | folder_digest }}"
      python: "{{ runner_app_python_source | folder_digest or runner_app_python_version }}"
      wheels: "{{ runner_app_wheels_source | folder_digest }}"
      torch: "{{ runner_app_torch_backend }}"
      uv: "{{ runner_app_uv_version }}"
      service: "{{ [runner_service_start_attempts | int, runner_service_linger | int, runner_service_environment] }}"
      volume: "{{ runner_builder_volume_size | int }}"

- name: Require the folder that `folder` stands for
  ansible.builtin.assert:
    that: runner_models_package != 'folder' or runner_models_source is truthy
    fail_msg: With runner_models_package=folder, runner_models_source must name the folder.
    quiet: true
