---
- name: Try a subnet
  when: runner_builder_instance is undefined
  block:
    - name: Launch the builder in {{ runner_builder_subnet }}
      amazon.aws.ec2_instance:
        state: running
        # Should an earlier try have launched it after all, this finds it and launches no second.
        filters: "{{ runner_builder_filters }}"
        image_id: "{{ runner_builder_image.image_id }}"
        instance_type: "{{ runner_builder_instance_type }}"
        key_name: "{{ runner_builder_name }}"
        network_interfaces:
          - subnet_id: "{{ runner_builder_subnet }}"
            groups: ["{{ runner_builder_group.group_id }}"]
            assign_public_ip: "{{ runner_builder_public }}"
        volumes:
          - device_name: "{{ runner_builder_image.root_device_name }}"
            ebs:
              volume_type: gp3
              volume_size: "{{ [runner_builder_volume_size | int, runner_builder_root.ebs.volume_size] | max }}"
              delete_on_termination: true
        metadata_options:
          http_tokens: required
        instance_initiated_shutdown_behavior: terminate
        user_data: "{{ lookup('ansible.builtin.template', 'user-data.j2') }}"
        tags: "{{ runner_builder_tags }}"
      register: runner_builder_launch

    - name: Note the instance
      ansible.builtin.set_fact:
        runner_builder_instance: "{{ runner_builder_launch.instances[0] }}"
  rescue:
    - name: Give up, unless another zone may do better
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"
      when: ansible_loop.last or ansible_failed_result.error.code | default('') not in runner_builder_zonal_errors
