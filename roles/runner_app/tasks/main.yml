---
- name: Install the application
  environment: "{{ runner_app_installer_environment }}"
  block:
    - name: Upload the local wheels
      ansible.builtin.include_role:
        name: runner_upload
      vars:
        runner_upload_source: "{{ runner_app_wheels_source }}"
        runner_upload_destination: "{{ runner_app_wheels }}"
      when: runner_app_wheels_source is truthy

    - name: Install uv
      ansible.builtin.pip:
        name: uv=={{ runner_app_uv_version }}
        virtualenv: /opt/runner/uv
        virtualenv_command: /usr/bin/python3 -m venv

    - name: Install Python
      ansible.builtin.import_tasks: python.yml

    - name: Install runner
      ansible.builtin.import_tasks: packages.yml
