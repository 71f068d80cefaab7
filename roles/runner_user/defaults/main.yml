---
runner_user_uid: 900
