---
runner_builder_instance_type: m7g.large
runner_builder_volume_size: 16
runner_builder_subnets: []
runner_builder_lifetime: 60min
runner_builder_ssh_cidr: ""
runner_builder_address_service: https://checkip.amazonaws.com
runner_builder_public: true
runner_builder_ssh_host: ""
runner_builder_ssh_port: 22
runner_builder_ssh_timeout: 300
