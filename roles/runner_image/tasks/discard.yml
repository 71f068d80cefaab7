---
- name: Look for an unfinished image
  amazon.aws.ec2_ami_info:
    owners: [self]
    filters:
      name: "{{ runner_image_name }}"
  register: runner_image_named

- name: Remove it
  ansible.builtin.import_tasks: delete.yml
  vars:
    runner_image_finished: "{{ runner_image_named.images | selectattr('state', '==', 'available') | selectattr('tags', 'contains', 'runner:fingerprint') }}"
    runner_image_unwanted: "{{ runner_image_named.images | reject('in', runner_image_finished) | map(attribute='image_id') }}"
