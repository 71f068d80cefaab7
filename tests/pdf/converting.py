"""Drives the PDF engine as a worker does."""

import io
from pathlib import Path

from PIL import Image

from runner.errors import DocumentError
from runner.operations.contract import Document, Failure, Options
from runner.operations.pdf import engine

ROOT = Path(__file__).parents[2]
ALMANAC = (ROOT / "jobspecs/sample/almanac.pdf").read_bytes()
OPERATIONS = ["ToText", "ToHTML", "ToImage"]


def convert_all(data, operations=OPERATIONS, **settings):
    """Each operation's Output, or the cause of its failure."""
    options = Options(**settings)
    try:
        results = engine.run(engine.cut(Document(data), operations, options), options)
    except DocumentError as error:
        return dict.fromkeys(operations, str(error))
    return {name: _join(name, [r[name] for r in results if name in r]) for name in operations}


def _join(operation, parts):
    for part in parts:
        if isinstance(part, Failure):
            return part.cause
    try:
        return engine.join(operation, parts)
    except DocumentError as error:
        return str(error)


def convert(data, operation, **settings):
    return convert_all(data, [operation], **settings)[operation]


def text_in(data, **settings):
    return convert(data, "ToText", **settings).data.decode()


def image_of(data, **settings):
    return Image.open(io.BytesIO(convert(data, "ToImage", **settings).data))
