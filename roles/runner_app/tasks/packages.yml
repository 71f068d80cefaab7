---
- name: Upload runner's wheel and the pins
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: /opt/runner/dist/
    mode: "0644"
    directory_mode: "0755"
  loop:
    - "{{ runner_app_wheel }}"
    - "{{ role_path }}/../../constraints.txt"
  register: runner_app_upload

# ansible-core runs bootstrap.yml at boot. Changed code may keep its version, so it is reinstalled.
- name: Install runner and exactly what it needs
  ansible.builtin.command:
    cmd: >-
      {{ runner_app_uv }} pip install --python /opt/runner/venv --exact --compile-bytecode
      {{ '--reinstall-package runner' if runner_app_upload is changed else '' }}
      --constraints constraints.txt ansible-core ./{{ runner_app_wheel | basename }}
    chdir: /opt/runner/dist
  register: runner_app_install
  changed_when: runner_app_install.stderr is search('^(Installed|Uninstalled) ', multiline=true)

- name: Give the bundled playbooks a path that outlives Python's version
  ansible.builtin.file:
    src: "{{ runner_app_bundled }}"
    dest: /opt/runner/ansible
    state: link
