---
- name: Look up {{ runner_image_instance_type }}
  amazon.aws.ec2_instance_type_info:
    instance_types: ["{{ runner_image_instance_type }}"]
  register: runner_image_type

- name: Take the architecture from it
  ansible.builtin.set_fact:
    runner_image_architecture: >-
      {{ runner_image_type.instance_types[0].processor_info.supported_architectures | intersect(['arm64', 'x86_64']) | first }}

# ec2_ami_info lists the oldest first.
- name: List the images baked so far
  amazon.aws.ec2_ami_info:
    owners: [self]
    filters: "{{ runner_image_filters }}"
  register: runner_image_baked

- name: List the base images
  amazon.aws.ec2_ami_info:
    owners: ["{{ runner_image_base_owner }}"]
    filters:
      name: "{{ runner_image_base_name }}"
      architecture: "{{ runner_image_architecture }}"
      state: available
  register: runner_image_bases
  when: not runner_image_refresh | bool

- name: Require a base image
  ansible.builtin.assert:
    that: runner_image_bases.images | length > 0
    fail_msg: Account {{ runner_image_base_owner }} has no image named {{ runner_image_base_name }} in this region.
    quiet: true
  when: not runner_image_refresh | bool

- name: Require an image to refresh
  ansible.builtin.assert:
    that: runner_image_baked.images | length > 0
    fail_msg: This region has no {{ runner_image_architecture }} image with the models {{ runner_image_models }} to refresh. Bake one first.
    quiet: true
  when: runner_image_refresh | bool

- name: Start from the newest
  ansible.builtin.set_fact:
    runner_image_parent: "{{ (runner_image_baked if runner_image_refresh | bool else runner_image_bases).images | last }}"

# A refreshed image keeps its ancestor's base, so baking straight after a refresh does nothing.
- name: Work out the tags
  vars:
    runner_image_base: "{{ runner_image_parent.tags['runner:base'] | default(runner_image_parent.image_id) }}"
  ansible.builtin.set_fact:
    runner_image_tags:
      runner:managed: "true"
      runner:version: "{{ runner_image_version }}"
      runner:architecture: "{{ runner_image_architecture }}"
      runner:models: "{{ runner_image_models }}"
      runner:base: "{{ runner_image_base }}"
      runner:fingerprint: >-
        {{ [runner_image_base, runner_image_instance_type, runner_image_models, runner_image_inputs] | to_json(sort_keys=true) | hash('sha256') }}

# Only the newest counts, because that is the one that a fleet would boot.
- name: Compare the fingerprint with the newest image's
  vars:
    runner_image_newest: "{{ runner_image_baked.images | last if runner_image_baked.images else {} }}"
  ansible.builtin.set_fact:
    runner_image_current: "{{ runner_image_newest.tags['runner:fingerprint'] | default('') == runner_image_tags['runner:fingerprint'] }}"
    runner_image_id: "{{ runner_image_newest.image_id | default('') }}"
