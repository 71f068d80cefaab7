---
runner_builder_tags:
  Name: "{{ runner_builder_name }}"
  runner:managed: "true"
  runner:role: builder
runner_builder_filters:
  tag:Name: "{{ runner_builder_name }}"
  tag:runner:role: builder
  instance-state-name: [pending, running, shutting-down, stopping, stopped]
runner_builder_root: >-
  {{ runner_builder_image.block_device_mappings | selectattr('device_name', '==', runner_builder_image.root_device_name) | first }}
runner_builder_zonal_errors: [Unsupported, InsufficientInstanceCapacity, InsufficientFreeAddressesInSubnet]
