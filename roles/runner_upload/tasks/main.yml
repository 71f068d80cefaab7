---
- name: Hash {{ runner_upload_source }}
  ansible.builtin.set_fact:
    runner_upload_marker: "{{ runner_upload_destination }}/.uploaded-{{ runner_upload_source | folder_digest }}"

- name: Look for an identical copy
  ansible.builtin.stat:
    path: "{{ runner_upload_marker }}"
  register: runner_upload_copy

- name: Replace the copy
  when: not runner_upload_copy.stat.exists
  block:
    - name: Reserve a name for the archive
      ansible.builtin.tempfile:
        suffix: .tar
      delegate_to: localhost
      become: false
      register: runner_upload_archive

    - name: Pack the folder
      ansible.builtin.command:
        argv:
          - tar
          - "{{ '-chf' if runner_upload_follow_links else '-cf' }}"
          - "{{ runner_upload_archive.path }}"
          - -C
          - "{{ runner_upload_source | expanduser | realpath }}"
          - .
      environment:
        COPYFILE_DISABLE: "1" # macOS would add a ._ file beside each file.
      delegate_to: localhost
      become: false
      changed_when: true

    - name: Empty {{ runner_upload_destination }}
      ansible.builtin.file:
        path: "{{ runner_upload_destination }}"
        state: "{{ item }}"
        mode: "0755"
      loop: [absent, directory]

    - name: Unpack the folder
      ansible.builtin.unarchive:
        src: "{{ runner_upload_archive.path }}"
        dest: "{{ runner_upload_destination }}"

    # unarchive's own options for this take a process for each file.
    - name: Hand it to {{ runner_upload_owner }}
      ansible.builtin.shell:
        cmd: "chown -R {{ runner_upload_owner | quote }}: . && chmod -R u=rwX,go=rX ."
        chdir: "{{ runner_upload_destination }}"
      changed_when: true

    - name: Mark the copy as complete
      ansible.builtin.copy:
        dest: "{{ runner_upload_marker }}"
        content: ""
        mode: "0644"
  always:
    - name: Remove the archive
      ansible.builtin.file:
        path: "{{ runner_upload_archive.path }}"
        state: absent
      delegate_to: localhost
      become: false
      when: runner_upload_archive.path is defined
