"""The registry of operations. They take bytes and give bytes, and know no queue or store."""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple, cast

from runner.operations.contract import Engine


class Operation(NamedTuple):
    family: str
    module: str


OPERATIONS = {
    "POS": Operation("nlp", "pos"),
    "CONSTITUENCY": Operation("nlp", "constituency"),
    "DEPENDENCY": Operation("nlp", "dependency"),
    "ToText": Operation("pdf", "to_text"),
    "ToHTML": Operation("pdf", "to_html"),
    "ToImage": Operation("pdf", "to_image"),
}


def family_of(operation: str) -> str:
    return OPERATIONS[operation].family


def engine(family: str) -> Engine:
    return cast("Engine", import_module(f"{__name__}.{family}.engine"))


def implementation(operation: str) -> ModuleType:
    """The operation's own module, whose shape is its engine's business."""
    return import_module(".".join((__name__, *OPERATIONS[operation])))
