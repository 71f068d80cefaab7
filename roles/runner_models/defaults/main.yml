---
runner_models_language: en
runner_models_package: default
runner_models_source: ""
