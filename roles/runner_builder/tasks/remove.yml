---
- name: Remove the builder and its group
  block:
    - name: Terminate the builder
      ansible.builtin.import_tasks: terminate.yml

    - name: Delete the security group
      ansible.builtin.import_tasks: delete_group.yml
      vars:
        runner_builder_retries: 1
  rescue:
    # A builder launched a moment ago is not listed yet, but it holds the group.
    - name: Terminate the builder, if it has come to light
      ansible.builtin.import_tasks: terminate.yml

    - name: Delete the security group, once it is free
      ansible.builtin.import_tasks: delete_group.yml
      vars:
        runner_builder_retries: 12
  always:
    - name: Delete the key pair
      amazon.aws.ec2_key:
        name: "{{ runner_builder_name }}"
        state: absent
