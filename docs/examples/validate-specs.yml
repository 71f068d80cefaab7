# Copy to .github/workflows/ in the repository that holds your specs, and set its variable
# RUNNER_SOURCE to git+https://.../runner.git
name: Validate job specs
on: [push, pull_request]
permissions:
  contents: read
jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - run: uvx --python 3.14 --from "$SOURCE" runner validate --format github jobspecs/*.yaml
        env:
          SOURCE: ${{ vars.RUNNER_SOURCE }}
