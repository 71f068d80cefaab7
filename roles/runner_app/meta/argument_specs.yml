---
argument_specs:
  main:
    short_description: Install Python, runner and its pinned dependencies under /opt/runner
    options:
      runner_app_wheel:
        description: runner's wheel on the controller, as `python -m runner.client.wheel` writes it.
        type: str
        required: true
      runner_app_uv_version:
        description: The uv that installs the rest. It also decides Python's patch release.
        type: str
        default: 0.14.0
      runner_app_python_version:
        description: Python's minor version.
        type: str
        default: "3.14"
      runner_app_python_source:
        description: >-
          A folder on the controller that holds a relocatable Linux Python of that version
          (bin/python3), to use in place of the build that uv downloads.
        type: str
        default: ""
      runner_app_wheels_source:
        description: >-
          A folder of wheels on the controller, such as a CPU build of torch, which the installers
          consult as well as the index.
        type: str
        default: ""
      runner_app_torch_backend:
        description: >-
          The PyTorch index that torch comes from; empty for the same place as other packages.
          It is `cpu` unless runner_app_wheels_source is set.
        type: str
      runner_app_environment:
        description: More environment for pip and uv, such as PIP_INDEX_URL and UV_DEFAULT_INDEX.
        type: dict
        default: {}
