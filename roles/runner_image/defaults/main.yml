---
runner_image_refresh: false
runner_image_base_owner: "136693071363"
runner_image_base_name: debian-13-a??64-2*
runner_image_timeout: 2400
runner_image_keep: 2
