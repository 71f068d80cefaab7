---
runner_app_uv: /opt/runner/uv/bin/uv
runner_app_python: /opt/runner/{{ 'python/bin/python3' if runner_app_python_source else runner_app_downloaded_python }}
# uv keeps this link pointing at the newest patch release that it has installed.
runner_app_downloaded_python: pythons/cpython-{{ runner_app_python_version }}-linux-{{ ansible_facts.architecture }}-gnu/bin/python3
runner_app_bundled: /opt/runner/venv/lib/python{{ runner_app_python_version }}/site-packages/runner/bundled
runner_app_wheels: "{{ '/opt/runner/wheels' if runner_app_wheels_source else '' }}"
runner_app_installer_settings:
  PIP_FIND_LINKS: "{{ runner_app_wheels }}"
  UV_FIND_LINKS: "{{ runner_app_wheels }}"
  UV_TORCH_BACKEND: "{{ runner_app_torch_backend }}"
  UV_CACHE_DIR: /var/cache/uv
  UV_HTTP_TIMEOUT: "300"
runner_app_installer_environment: >-
  {{ runner_app_installer_settings | dict2items | selectattr('value') | items2dict | combine(runner_app_environment) }}
