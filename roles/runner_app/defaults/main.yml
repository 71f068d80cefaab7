---
runner_app_uv_version: 0.14.0
runner_app_python_version: "3.14"
runner_app_python_source: ""
runner_app_wheels_source: ""
runner_app_torch_backend: "{{ '' if runner_app_wheels_source else 'cpu' }}"
runner_app_environment: {}
