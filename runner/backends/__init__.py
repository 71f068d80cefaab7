"""Queue, store and fleet: the protocols, and an implementation for each provider."""

from runner.backends.protocols import Backend, Host
from runner.protocol import NodeSettings


def for_node(settings: NodeSettings) -> tuple[Backend, Host]:
    # Imported on demand: boto3 alone would double a local job's start-up.
    if settings.provider == "aws":
        from runner.backends.aws.backend import attach
    else:
        from runner.backends.local.backend import attach
    return attach(settings)
