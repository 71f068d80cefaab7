---
argument_specs:
  main:
    short_description: Install Stanza's models and prepare them for the fast path
    description: Sets the fact runner_models_operations to the operations that they support.
    options:
      runner_models_language:
        description: Stanza's code for the language.
        type: str
        default: en
      runner_models_package:
        description: >-
          A Stanza package, or `folder` for jobs that bring runner_models_source as their own
          model folder.
        type: str
        default: default
      runner_models_source:
        description: >-
          A folder on the controller, laid out like stanza_resources, to use in place of
          Stanza's hub.
        type: str
        default: ""
