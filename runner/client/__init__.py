"""The client: submit a job, follow it, collect its results; plan, inspect and tear down."""
