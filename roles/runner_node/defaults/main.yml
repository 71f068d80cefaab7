---
runner_node_settings_file: /run/runner-node.json
