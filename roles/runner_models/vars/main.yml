---
runner_models_own: "{{ runner_models_package == 'folder' }}"
runner_models_destination: /var/lib/runner/{{ 'baked-folder' if runner_models_own else 'models' }}
