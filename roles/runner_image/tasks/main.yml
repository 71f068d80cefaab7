---
- name: Start the image
  block:
    # EC2 reboots the builder to get a clean disk. Stopping it would do too, but a stopped builder
    # could not end itself.
    - name: Ask for the image
      amazon.aws.ec2_ami:
        name: "{{ runner_image_name }}"
        description: runner {{ runner_image_tags['runner:version'] }} with the models {{ runner_image_tags['runner:models'] }}
        instance_id: "{{ runner_image_instance }}"
  rescue:
    # The module describes the image at once, and EC2 is only eventually consistent.
    - name: Give up, unless the image is merely not listed yet
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"
      when: ansible_failed_result.msg is not match('Error retrieving image')

- name: Wait until EC2 lists it
  ansible.builtin.import_tasks: find.yml
  vars:
    runner_image_states: [pending, available, failed]

# Before the long wait, so that `runner teardown` finds the image whatever happens here.
- name: Tag the image
  amazon.aws.ec2_tag:
    resource: "{{ runner_image_named.images[0].image_id }}"
    tags: "{{ runner_image_tags | combine({'Name': runner_image_name, 'runner:operations': runner_image_operations | join(' ')}) }}"

- name: Wait until it is finished
  ansible.builtin.import_tasks: find.yml
  vars:
    runner_image_states: [available, failed]

- name: Require that it is available
  ansible.builtin.assert:
    that: runner_image_named.images[0].state == 'available'
    fail_msg: "EC2 could not make the image: {{ runner_image_named.images[0].state_reason.message | default('it gave no reason') }}"
    quiet: true

- name: Tag its snapshots
  amazon.aws.ec2_tag:
    resource: "{{ item }}"
    tags:
      Name: "{{ runner_image_name }}"
      runner:managed: "true"
  loop: "{{ runner_image_named.images[0].block_device_mappings | selectattr('ebs', 'defined') | map(attribute='ebs.snapshot_id') }}"

- name: Note the image
  ansible.builtin.set_fact:
    runner_image_id: "{{ runner_image_named.images[0].image_id }}"
    runner_image_made: true
