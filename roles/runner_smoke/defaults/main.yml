---
runner_smoke_text: The quick brown fox jumps over the lazy dog.
runner_smoke_timeout: 600
