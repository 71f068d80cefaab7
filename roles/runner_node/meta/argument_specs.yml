---
argument_specs:
  main:
    short_description: Make a booted image a manager or a worker
    options:
      runner_node_settings_file:
        description: The node's settings as JSON, on the controller. Its `role` names the unit.
        type: str
        default: /run/runner-node.json
