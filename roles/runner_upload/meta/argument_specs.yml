---
argument_specs:
  main:
    short_description: Make a folder on the host a copy of one on the controller
    description: Sends one archive, and only if the contents differ from those last sent.
    options:
      runner_upload_source:
        description: The folder on the controller.
        type: str
        required: true
      runner_upload_destination:
        description: The folder on the host. What it held is removed.
        type: str
        required: true
      runner_upload_owner:
        description: The user and group that own the copy.
        type: str
        default: root
      runner_upload_follow_links:
        description: Copy what symbolic links point to, not the links.
        type: bool
        default: true
