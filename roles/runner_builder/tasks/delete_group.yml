---
- name: Delete the security group
  amazon.aws.ec2_security_group:
    name: "{{ runner_builder_name }}"
    state: absent
  register: runner_builder_deletion
  retries: "{{ runner_builder_retries }}"
  delay: 10
  until: runner_builder_deletion is succeeded
