---
- name: Wait for the image to be {{ runner_image_states | join(' or ') }}
  amazon.aws.ec2_ami_info:
    owners: [self]
    filters:
      name: "{{ runner_image_name }}"
  register: runner_image_named
  retries: "{{ runner_image_timeout | int // 15 }}"
  delay: 15
  until: runner_image_named.images | default([]) | selectattr('state', 'in', runner_image_states) | length > 0
