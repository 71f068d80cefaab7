---
argument_specs:
  main:
    short_description: Remove the builder's identity and caches. Nobody can log in afterwards.
    options:
      runner_sysprep_paths:
        description: Shell patterns to remove, besides keys, the machine id and cloud-init's state.
        type: list
        elements: str
