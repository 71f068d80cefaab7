---
argument_specs:
  main:
    short_description: Install the manager's and the worker's systemd units, without starting them
    options:
      runner_service_start_attempts:
        description: Starts allowed in ten minutes. After that the node reports and powers off.
        type: int
        default: 5
      runner_service_linger:
        description: Seconds between that report and powering off, in which a client sees it.
        type: int
        default: 120
      runner_service_environment:
        description: More environment for everything that runs as `runner`, such as a proxy.
        type: dict
        default: {}
