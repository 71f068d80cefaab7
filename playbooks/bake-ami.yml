---
# Bakes the image that managers and workers boot from. docs/image.md lists the variables.
#
# Ansible ends a playbook when all of a play's hosts have failed, and an unreachable host skips
# `always`. So the first two plays keep localhost alive, and the last one judges and cleans up.
- name: Launch a builder, unless the newest image is current
  hosts: localhost
  gather_facts: false
  vars_files:
    - ../roles/runner_app/defaults/main.yml
    - ../roles/runner_models/defaults/main.yml
    - ../roles/runner_service/defaults/main.yml
  tasks:
    - name: Plan and launch
      block:
        - name: Gather what the image is made from
          ansible.builtin.import_tasks: tasks/inputs.yml

        - name: Compare it with the newest image
          ansible.builtin.import_role:
            name: runner_image
            tasks_from: plan
          vars:
            runner_image_instance_type: "{{ runner_builder_instance_type }}"
            runner_image_version: "{{ runner_wheel.version }}"
            runner_image_models: "{{ runner_models }}"
            runner_image_inputs: "{{ runner_inputs }}"

        - name: Launch the builder
          ansible.builtin.import_role:
            name: runner_builder
          vars:
            runner_builder_name: "{{ runner_bake_name }}"
            runner_builder_image: "{{ runner_image_parent }}"
            runner_builder_folder: "{{ runner_scratch.path }}"
          when: runner_image_refresh | bool or not runner_image_current
      rescue:
        - name: Keep the cause for the last play
          ansible.builtin.set_fact:
            runner_failure: "{{ ansible_failed_result.msg | default(ansible_failed_task.name) }}"

- name: Provision the builder
  hosts: runner_builder,localhost
  gather_facts: false
  become: true
  tasks:
    - name: Go on only with the builder that was just launched
      ansible.builtin.meta: end_host
      when: inventory_hostname == 'localhost' or hostvars.localhost.runner_builder_instance is undefined

    - name: Provision
      ansible.builtin.import_tasks: tasks/provision.yml

- name: Make the image and remove the builder
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Finish
      block:
        - name: Require that all went well
          ansible.builtin.assert:
            that:
              - runner_failure is undefined
              - runner_builder_instance is undefined or hostvars.runner_builder.runner_provisioned is defined
            fail_msg: "No image was made. {{ runner_failure | default('The builder failed; the cause is above.') }}"
            quiet: true

        - name: Make the image
          ansible.builtin.import_role:
            name: runner_image
          vars:
            runner_image_name: "{{ runner_bake_name }}"
            runner_image_instance: "{{ runner_builder_instance.instance_id }}"
            runner_image_operations: "{{ hostvars.runner_builder.runner_models_operations }}"
          when: hostvars.runner_builder.runner_image_wanted | default(false)
      always:
        - name: Remove the throwaway key and the wheel
          ansible.builtin.file:
            path: "{{ runner_scratch.path }}"
            state: absent
          when: runner_scratch.path is defined

        - name: Remove what the bake launched
          ansible.builtin.import_tasks: tasks/clean-up.yml
          when: runner_builder_begun is defined

    - name: Name the image
      ansible.builtin.debug:
        msg: "{{ runner_image_id }} {{ 'is ready' if runner_image_made is defined else 'is already current' }}."
