"""The regions in which this user may have fleets."""

import os
from pathlib import Path

from runner.paths import home


def remember(region: str) -> None:
    marker = home() / "aws-regions" / region
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.touch()


def regions_to_search() -> dict[str, bool]:
    """Those used from this machine (True), and the configured one, in case its state was lost."""
    regions = {marker.name: True for marker in sorted(home().glob("aws-regions/*"))}
    # Most users of the local fleet have no AWS set-up, and should not wait for boto3 to say so.
    if Path("~/.aws").expanduser().exists() or any(name[:4] == "AWS_" for name in os.environ):
        from runner.backends.aws.session import configured_region

        if region := configured_region():
            regions.setdefault(region, False)
    return regions
