- id: runner-validate
  name: Validate runner job specs
  description: Checks each spec and its list, with no network, credentials or models.
  entry: runner validate
  language: python
  language_version: python3.14
  files: ^jobspecs/.*\.ya?ml$
