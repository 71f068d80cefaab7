"""What runs inside a compute process."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence

from msgspec import Struct

from runner.errors import DocumentError, RunnerError
from runner.operations import engine
from runner.operations.contract import Document, Engine, Failure, Options, Output, Shard

THREAD_SETTINGS = ("OMP", "MKL", "OPENBLAS", "NUMBA")

type Outputs = dict[str, Output | Failure]


class Whole(Struct, frozen=True):
    """A document to do at once if it is small, and otherwise to cut."""

    document: Document
    operations: tuple[str, ...]


class Parts(Struct, frozen=True):
    operation: str
    outputs: list[Output]


type Request = Whole | Shard | Parts
type Reply = Outputs | list[Shard]


def initialise() -> None:
    os.environ |= {f"{library}_NUM_THREADS": "1" for library in THREAD_SETTINGS}
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=die_with_parent, daemon=True).start()


def die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def work(family: str, options: Options, requests: Sequence[Request]) -> list[Reply]:
    """The shards of all the requests go to the engine in one call, for it to batch."""
    doer = engine(family)
    replies = [prepared(doer, request, options) for request in requests]
    runnable = {
        at: reply
        for at, reply in enumerate(replies)
        if isinstance(reply, list) and (len(reply) == 1 or sum(one.weight for one in reply) <= 1)
    }
    shards = [shard for cut in runnable.values() for shard in cut]
    results = iter(run(doer, shards, options))
    for at, cut in runnable.items():
        request, outputs = requests[at], [next(results) for _ in cut]
        if isinstance(request, Whole):
            replies[at] = {
                operation: joined(
                    doer, operation, [it[operation] for it in outputs if operation in it]
                )
                for operation in request.operations
            }
        else:
            replies[at] = outputs[0]
    return replies


def run(doer: Engine, shards: list[Shard], options: Options) -> list[Outputs]:
    try:
        return doer.run(shards, options) if shards else []
    except RunnerError as error:  # Such as a damaged model, which no other attempt would mend.
        return [dict.fromkeys(shard.operations, Failure(str(error))) for shard in shards]


def prepared(doer: Engine, request: Request, options: Options) -> Reply:
    match request:
        case Shard():
            return [request]
        case Parts():
            return {request.operation: joined(doer, request.operation, request.outputs)}
    try:
        return doer.cut(request.document, request.operations, options)
    except DocumentError as error:
        return dict.fromkeys(request.operations, Failure(str(error)))


def joined(doer: Engine, operation: str, parts: Sequence[Output | Failure]) -> Output | Failure:
    outputs = []
    for part in parts:
        if isinstance(part, Failure):
            return part
        outputs.append(part)
    try:
        return doer.join(operation, outputs)
    except DocumentError as error:
        return Failure(str(error))
