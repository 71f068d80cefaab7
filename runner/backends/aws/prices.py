"""What a fleet's instances cost an hour, and how we know."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from statistics import median
from typing import NamedTuple

from runner.backends.aws.session import Aws
from runner.errors import BackendError

# On-Demand Linux in us-east-1, size large. Other sizes scale with it.
LIST_PRICES = {
    "c5": 0.085, "c6i": 0.085, "c7g": 0.0725, "c7i": 0.0893, "c8g": 0.0798,
    "m5": 0.096, "m6g": 0.077, "m6i": 0.096, "m7g": 0.0816, "m7i": 0.1008, "m8g": 0.0898,
    "r7g": 0.1071, "t2": 0.0928, "t3": 0.0832, "t4g": 0.0672,
}  # fmt: skip
SMALL_SIZES = {"nano": 1 / 16, "micro": 1 / 8, "small": 1 / 4, "medium": 1 / 2, "large": 1.0}
DISK_AND_ADDRESS = 0.007


class Price(NamedTuple):
    hourly: float | None
    source: str


def price_of(aws: Aws, kinds: tuple[str, ...], spot: bool) -> Price:
    """Of several types, the dearest: any of them may be launched."""
    lookups: dict[str, Callable[[Aws, str], float | None]] = {
        "Spot price history": spot_price,
        "the AWS Price List": on_demand_price,
        "built-in us-east-1 On-Demand prices": lambda _, kind: built_in_price(kind),
    }
    for source, lookup in list(lookups.items())[0 if spot else 1 :]:
        with suppress(BackendError):  # A Learner Lab, for one, has no Price List.
            if known := [price for kind in kinds if (price := lookup(aws, kind))]:
                return Price(max(known) + DISK_AND_ADDRESS, source)
    return Price(None, "nowhere; set fleet.aws.hourly_price")


def spot_price(aws: Aws, kind: str) -> float | None:
    by_zone = aws.each(
        "ec2.describe_spot_price_history",
        "SpotPriceHistory[].SpotPrice",
        InstanceTypes=[kind],
        ProductDescriptions=["Linux/UNIX"],
        StartTime=datetime.now(UTC),
    )
    return median(prices) if (prices := list(map(float, by_zone))) else None


def on_demand_price(aws: Aws, kind: str) -> float | None:
    terms = {
        "instanceType": kind,
        "regionCode": aws.region,
        "operation": "RunInstances",
        "tenancy": "Shared",
        "capacitystatus": "Used",
    }
    filters = [{"Type": "TERM_MATCH", "Field": key, "Value": value} for key, value in terms.items()]
    products = aws.each(
        "pricing.get_products", "PriceList", ServiceCode="AmazonEC2", Filters=filters
    )
    rates = [
        float(dimension["pricePerUnit"].get("USD", 0))
        for product in products
        for term in json.loads(product)["terms"].get("OnDemand", {}).values()
        for dimension in term["priceDimensions"].values()
    ]
    return max(rates, default=None)


def built_in_price(kind: str) -> float | None:
    family, _, size = kind.partition(".")
    multiple = re.fullmatch(r"(\d*)xlarge", size)
    factor = 2 * int(multiple[1] or 1) if multiple else SMALL_SIZES.get(size)
    return LIST_PRICES[family] * factor if factor and family in LIST_PRICES else None
