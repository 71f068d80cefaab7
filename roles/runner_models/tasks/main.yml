---
- name: Upload the local models
  ansible.builtin.include_role:
    name: runner_upload
  vars:
    runner_upload_source: "{{ runner_models_source }}"
    runner_upload_destination: "{{ runner_models_destination }}"
    runner_upload_owner: runner
  when: runner_models_source is truthy

- name: Download what is missing and prepare the fast path
  ansible.builtin.command:
    cmd: >-
      systemd-run --unit runner-prepare --wait --pipe --collect --quiet
      /opt/runner/venv/bin/python -m runner.operations.nlp.prepare {{ runner_models_language | quote }}
      {{ 'default ' ~ runner_models_destination if runner_models_own else runner_models_package | quote }}
  register: runner_models_prepared
  changed_when: runner_models_prepared.rc == 0 and (runner_models_prepared.stdout_lines | last | from_json).changed

- name: Note what the models can do, and how a job names them
  ansible.builtin.set_fact:
    runner_models_operations: "{{ (runner_models_prepared.stdout_lines | last | from_json).operations }}"
    runner_models_setting: "{{ runner_models_destination if runner_models_own else runner_models_package }}"
