---
runner_image_filters:
  architecture: "{{ runner_image_architecture }}"
  state: available
  tag:runner:managed: "true"
  tag:runner:models: "{{ runner_image_models }}"
