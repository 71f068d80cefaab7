---
- name: Terminate the builder
  amazon.aws.ec2_instance:
    state: terminated
    filters: "{{ runner_builder_filters }}"
