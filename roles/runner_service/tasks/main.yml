---
- name: Create the folders for the node's and the units' settings
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/etc/runner, /etc/systemd/system/runner-.service.d]

- name: Install the units
  ansible.builtin.template:
    src: "{{ item.template }}"
    dest: /etc/systemd/system/{{ item.unit }}
    mode: "0644"
  loop:
    - { template: sandbox.conf.j2, unit: runner-.service.d/sandbox.conf }
    - { template: node.service.j2, unit: runner-manager.service, role: manager }
    - { template: node.service.j2, unit: runner-worker.service, role: worker }
    - { template: give-up.service.j2, unit: runner-give-up.service }
  loop_control:
    label: "{{ item.unit }}"
  notify: Reload systemd

- name: Load the units before other roles use the sandbox
  ansible.builtin.meta: flush_handlers
