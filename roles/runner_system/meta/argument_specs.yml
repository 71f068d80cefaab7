---
argument_specs:
  main:
    short_description: Bring Debian 13 up to date, and keep it from updating itself under a job
    options:
      runner_system_lock_timeout:
        description: Seconds to wait for another package manager, as one runs at first boot.
        type: int
        default: 600
