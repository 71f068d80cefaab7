---
- name: Remove images and their snapshots
  amazon.aws.ec2_ami:
    image_id: "{{ item }}"
    state: absent
    delete_snapshot: true
  loop: "{{ runner_image_unwanted }}"
