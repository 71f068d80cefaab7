---
runner_service_start_attempts: 5
runner_service_linger: 120
runner_service_environment: {}
