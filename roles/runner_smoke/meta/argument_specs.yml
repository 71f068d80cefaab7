---
argument_specs:
  main:
    short_description: Run a real one-line job in the nodes' sandbox
    options:
      runner_smoke_operation:
        description: The line's operation.
        type: str
        required: true
      runner_smoke_language:
        description: The job's nlp.language.
        type: str
        required: true
      runner_smoke_models:
        description: The job's nlp.models.
        type: str
        required: true
      runner_smoke_text:
        description: The document.
        type: str
        default: The quick brown fox jumps over the lazy dog.
      runner_smoke_timeout:
        description: Seconds after which the job counts as failed.
        type: int
        default: 600
