---
argument_specs:
  main:
    short_description: Launch a builder and add it to the inventory as `runner_builder`
    options:
      runner_builder_name:
        description: The unique name of the instance, its key pair and its security group.
        type: str
        required: true
      runner_builder_image:
        description: The image to boot, as ec2_ami_info describes it.
        type: dict
        required: true
      runner_builder_folder:
        description: A private folder on the controller, for the throwaway key.
        type: str
        required: true
      runner_builder_instance_type:
        description: It decides the architecture, and the CPU that the fast path is tried on.
        type: str
        default: m7g.large
      runner_builder_volume_size:
        description: The root volume of the builder, and so of the image, in GiB.
        type: int
        default: 16
      runner_builder_subnets:
        description: Subnets of one VPC, tried in turn. Empty means those of the default VPC.
        type: list
        elements: str
        default: []
      runner_builder_lifetime:
        description: The systemd time span after which the builder terminates itself.
        type: str
        default: 60min
      runner_builder_ssh_cidr:
        description: Who may reach SSH. Empty means the controller's public address alone.
        type: str
        default: ""
      runner_builder_address_service:
        description: A URL that answers with the caller's IPv4 address.
        type: str
        default: https://checkip.amazonaws.com
      runner_builder_public:
        description: Give the builder a public address and connect to it, not to the private one.
        type: bool
        default: true
      runner_builder_ssh_host:
        description: Connect here, such as to a tunnel, and not to the builder's own address.
        type: str
        default: ""
      runner_builder_ssh_port:
        description: The port to connect to.
        type: int
        default: 22
      runner_builder_ssh_timeout:
        description: Seconds to wait for SSH.
        type: int
        default: 300
  connect:
    short_description: Wait until the builder has booted. Runs on the builder.
    options: {}
  remove:
    short_description: Remove whatever exists of a builder, its key pair and its security group
    options:
      runner_builder_name:
        description: The name that it was launched with.
        type: str
        required: true
