---
- name: Find the subnets
  amazon.aws.ec2_vpc_subnet_info:
    subnet_ids: "{{ runner_builder_subnets }}"
    filters: "{{ {} if runner_builder_subnets else {'default-for-az': 'true'} }}"
  register: runner_builder_found

- name: Require a subnet
  ansible.builtin.assert:
    that: runner_builder_found.subnets | length > 0
    fail_msg: >-
      This region has no default VPC. Name a subnet in fleet.aws.subnets, or in the variable
      runner_builder_subnets.
    quiet: true

- name: Look up this machine's public address
  ansible.builtin.uri:
    url: "{{ runner_builder_address_service }}"
    return_content: true
    use_proxy: false # SSH will not go through the proxy either.
  register: runner_builder_caller
  failed_when: false
  when: runner_builder_ssh_cidr is falsy

- name: Require an address to open SSH to
  ansible.builtin.assert:
    that: runner_builder_caller.content | default('') | trim is match('\d{1,3}(\.\d{1,3}){3}$')
    fail_msg: >-
      {{ runner_builder_address_service }} did not give this machine's IPv4 address. Set the
      variable runner_builder_ssh_cidr to ADDRESS/32.
    quiet: true
  when: runner_builder_ssh_cidr is falsy

- name: Make a throwaway key
  ansible.builtin.command:
    argv: [ssh-keygen, -q, -t, ed25519, -N, "", -C, "{{ runner_builder_name }}", -f, "{{ runner_builder_folder }}/key"]
    creates: "{{ runner_builder_folder }}/key"

- name: Note that there is something to remove from here on
  ansible.builtin.set_fact:
    runner_builder_begun: true

- name: Register the key
  amazon.aws.ec2_key:
    name: "{{ runner_builder_name }}"
    key_material: "{{ lookup('ansible.builtin.file', runner_builder_folder ~ '/key.pub') }}"
    tags: "{{ runner_builder_tags }}"

- name: Open SSH to this machine alone
  amazon.aws.ec2_security_group:
    name: "{{ runner_builder_name }}"
    description: SSH to a runner image builder
    vpc_id: "{{ runner_builder_found.subnets[0].vpc_id }}"
    rules:
      - proto: tcp
        ports: [22]
        cidr_ip: "{{ runner_builder_ssh_cidr or (runner_builder_caller.content | trim) ~ '/32' }}"
    tags: "{{ runner_builder_tags }}"
  register: runner_builder_group

# Not every zone offers every instance type, or has room for one more.
- name: Launch the builder in the first subnet that takes it
  ansible.builtin.include_tasks: launch.yml
  loop: "{{ runner_builder_found.subnets | sort(attribute='availability_zone') | map(attribute='id') }}"
  loop_control:
    loop_var: runner_builder_subnet
    extended: true

- name: Add the builder to the inventory
  ansible.builtin.add_host:
    name: runner_builder
    ansible_host: >-
      {{ runner_builder_ssh_host or runner_builder_instance[(runner_builder_public | bool) | ternary('public', 'private') ~ '_ip_address'] }}
    ansible_port: "{{ runner_builder_ssh_port }}"
    ansible_user: admin
    ansible_python_interpreter: /usr/bin/python3
    ansible_ssh_private_key_file: "{{ runner_builder_folder }}/key"
    # The host key is new, and is trusted for this bake only.
    ansible_ssh_common_args: >-
      -o IdentitiesOnly=yes -o StrictHostKeyChecking=accept-new -o ServerAliveInterval=15
      -o UserKnownHostsFile={{ (runner_builder_folder ~ '/known_hosts') | to_json | quote }}
  changed_when: false
