---
- name: List the images
  amazon.aws.ec2_ami_info:
    owners: [self]
    filters: "{{ runner_image_filters }}"
  register: runner_image_all

- name: Remove the old ones that nothing uses
  vars:
    runner_image_old: "{{ runner_image_all.images[: -([runner_image_keep | int, 1] | max)] | map(attribute='image_id') }}"
  when: runner_image_old | length > 0
  block:
    - name: List the fleets' launch templates
      amazon.aws.ec2_launch_template_info:
        filters:
          tag:runner:managed: "true"
      register: runner_image_templates

    - name: List the instances of old images
      amazon.aws.ec2_instance_info:
        filters:
          image-id: "{{ runner_image_old }}"
          instance-state-name: [pending, running, stopping, stopped]
      register: runner_image_instances

    - name: Remove the rest
      ansible.builtin.import_tasks: delete.yml
      vars:
        runner_image_users: >-
          {{ runner_image_instances.instances +
             runner_image_templates.launch_templates | map(attribute='versions') | flatten | map(attribute='launch_template_data') }}
        runner_image_unwanted: "{{ runner_image_old | difference(runner_image_users | map(attribute='image_id', default='')) }}"
