---
argument_specs:
  plan:
    short_description: Decide which image to start from, and whether the newest is current
    description: >-
      Sets the facts runner_image_architecture, runner_image_parent, runner_image_tags and
      runner_image_current, which the other entry points read.
    options:
      runner_image_instance_type:
        description: An instance type that the image must boot on.
        type: str
        required: true
      runner_image_version:
        description: runner's version.
        type: str
        required: true
      runner_image_models:
        description: LANGUAGE:PACKAGE.
        type: str
        required: true
      runner_image_inputs:
        description: Whatever else the fingerprint covers.
        type: dict
        required: true
      runner_image_refresh:
        description: Start from the newest image of this architecture and models, not from Debian's.
        type: bool
        default: false
      runner_image_base_owner:
        description: The account that owns the base image. The default is Debian's.
        type: str
        default: "136693071363"
      runner_image_base_name:
        description: A pattern for the base image's name. The newest match is used.
        type: str
        default: debian-13-a??64-2*
  main:
    short_description: Make and tag an image of a builder
    options:
      runner_image_name:
        description: The image's unique name.
        type: str
        required: true
      runner_image_instance:
        description: The builder's instance id.
        type: str
        required: true
      runner_image_operations:
        description: The NLP operations that its models support.
        type: list
        elements: str
        required: true
      runner_image_timeout:
        description: Seconds to wait for the image.
        type: int
        default: 2400
  discard:
    short_description: Remove the image of a bake that did not finish, if it made one
    options:
      runner_image_name:
        description: The image's unique name.
        type: str
        required: true
  prune:
    short_description: Remove old images of this architecture and models, but none in use
    options:
      runner_image_keep:
        description: How many of the newest to keep. The very newest always stays.
        type: int
        default: 2
