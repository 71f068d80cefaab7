---
argument_specs:
  main:
    short_description: Create the unprivileged user `runner`, whose home is /var/lib/runner
    options:
      runner_user_uid:
        description: The user's id, fixed so that every image has the same.
        type: int
        default: 900
