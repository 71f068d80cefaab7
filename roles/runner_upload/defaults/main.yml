---
runner_upload_owner: root
runner_upload_follow_links: true
