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

# Changed code may keep its version, and uv judges a wheel by its date, so contents decide.
- name: Compare them with what was last installed
  ansible.builtin.copy: &receipt
    dest: /opt/runner/venv/receipt
    content: "{{ runner_app_upload.results | map(attribute='checksum') | join(' ') }}"
    mode: "0644"
  check_mode: true
  register: runner_app_receipt

- name: Install them
  when: runner_app_receipt is changed
  block:
    # ansible-core runs bootstrap.yml at boot. Nodes cannot write bytecode here, so uv does.
    - name: Install runner and exactly what it needs
      ansible.builtin.command:
        cmd: >-
          {{ runner_app_uv }} pip install --python /opt/runner/venv --exact --compile-bytecode
          --reinstall-package runner --constraints constraints.txt
          ansible-core ./{{ runner_app_wheel | basename }}
        chdir: /opt/runner/dist
      changed_when: true

    - name: Note what was installed
      ansible.builtin.copy: *receipt

- name: Give the bundled playbooks a path that outlives Python's version
  ansible.builtin.file:
    src: "{{ runner_app_bundled }}"
    dest: /opt/runner/ansible
    state: link
