---
# An instance's user data runs this on the instance itself. It downloads nothing.
- name: Make this machine a manager or a worker
  hosts: localhost
  connection: local
  gather_facts: false
  roles:
    - runner_node
