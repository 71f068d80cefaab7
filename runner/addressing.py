"""Names by content: the same work gets the same name, whoever does it and whenever."""

import hashlib

from runner.operations import engine, family_of
from runner.operations.contract import Options
from runner.protocol import SEEN, Source, encode


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def name_of(*parts: object) -> str:
    return digest(encode(parts))


def document_name(source: Source) -> str:
    return name_of(source.digest, source.charset, source.promised)


def result_name(content: str, operation: str, options: Options) -> str:
    """`content` names a document or a shard."""
    fingerprint = engine(family_of(operation)).fingerprint(operation, options)
    return name_of(content, operation, fingerprint)


def seen_key(url: str) -> str:
    return SEEN + name_of(url)
