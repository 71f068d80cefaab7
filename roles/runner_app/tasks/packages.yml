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
- name: Look at what was last installed
  ansible.builtin.stat:
    path: /opt/runner/venv/receipt
    checksum_algorithm: sha256
  register: runner_app_installed

- name: Install them
  vars:
    runner_app_receipt: "{{ runner_app_upload.results | map(attribute='checksum') | join(' ') }}"
  when: runner_app_installed.stat.checksum | default('') != runner_app_receipt | hash('sha256')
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
      ansible.builtin.copy:
        dest: /opt/runner/venv/receipt
        content: "{{ runner_app_receipt }}"
        mode: "0644"

- name: Give the bundled playbooks a path that outlives Python's version
  ansible.builtin.file:
    src: "{{ runner_app_bundled }}"
    dest: /opt/runner/ansible
    state: link
