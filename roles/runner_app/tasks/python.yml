---
- name: Upload the local Python
  ansible.builtin.include_role:
    name: runner_upload
  vars:
    runner_upload_source: "{{ runner_app_python_source }}"
    runner_upload_destination: /opt/runner/python
    runner_upload_follow_links: false
  when: runner_app_python_source is truthy

- name: Download Python
  ansible.builtin.command:
    cmd: >-
      {{ runner_app_uv }} python install --upgrade --no-bin --install-dir /opt/runner/pythons
      {{ runner_app_python_version }}
  register: runner_app_download
  changed_when: "'Installed Python' in runner_app_download.stderr"
  when: runner_app_python_source is falsy

- name: Ask the new and the current Python what they are
  ansible.builtin.command:
    argv: ["{{ item }}", -c, "import os, sys; print(sys.version, os.path.realpath(sys.base_prefix))"]
  loop: ["{{ runner_app_python }}", /opt/runner/venv/bin/python]
  register: runner_app_pythons
  changed_when: false
  failed_when: false

- name: Require the right version
  ansible.builtin.assert:
    that: runner_app_pythons.results[0].stdout.startswith(runner_app_python_version ~ '.')
    fail_msg: >-
      {{ runner_app_python }} is not a Python {{ runner_app_python_version }} for Linux on {{ ansible_facts.architecture }}:
      {{ runner_app_pythons.results[0].stdout or runner_app_pythons.results[0].stderr or runner_app_pythons.results[0].msg }}
    quiet: true

- name: Start a virtual environment on this Python
  when: runner_app_download is changed or runner_app_pythons.results | map(attribute='stdout') | unique | length > 1
  block:
    # Nodes cannot write here, so what is not compiled now is compiled at every start.
    - name: Compile the standard library
      ansible.builtin.command:
        argv:
          - "{{ runner_app_python }}"
          - -c
          - |
            import compileall, re, sysconfig
            skipped = re.compile("/(test|idlelib|site-packages)/")
            compileall.compile_dir(sysconfig.get_path("stdlib"), rx=skipped, quiet=1)
      changed_when: true

    - name: Create the virtual environment
      ansible.builtin.command:
        cmd: "{{ runner_app_uv }} venv --clear --python {{ runner_app_python }} /opt/runner/venv"
      changed_when: true
