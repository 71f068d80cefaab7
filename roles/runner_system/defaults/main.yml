---
runner_system_lock_timeout: 600
