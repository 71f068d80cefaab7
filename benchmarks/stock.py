"""Stock Stanza at its best on a CPU: one single-threaded process per core, one pipeline each.

    python -m benchmarks.stock MODELS OUT_DIR OPERATIONS TEXT_FILE...

OPERATIONS is comma-separated. Each file gives OUT_DIR/<stem>.<OPERATION>, in runner's formats.
"""

import math
import os
import re
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

from runner.operations import implementation
from runner.operations.contract import Document
from runner.operations.documents import text_of
from runner.operations.nlp.text import clean

CALL_CHARACTERS = 60_000
"""Enough to fill Stanza's batches with sentences of like length."""


def share_out(files: list[Path], cores: int) -> list[dict[Path, str]]:
    """Equal bulk calls, the same number for each core, cut only at blank lines."""
    texts = {file: clean(text_of(Document(file.read_bytes()))) for file in files}
    total = sum(map(len, texts.values())) + 1
    count = cores * math.ceil(total / cores / CALL_CHARACTERS)
    calls: list[dict[Path, str]] = [defaultdict(str) for _ in range(count)]
    done = 0
    for file, text in texts.items():
        for paragraph in re.split(r"(?<=\n\n)", text):
            calls[done * count // total][file] += paragraph
            done += len(paragraph)
    return calls


@cache
def pipeline(models: str, operations: tuple[str, ...]):
    import stanza

    needed = {name for operation in operations for name in implementation(operation).PROCESSORS}
    processors = ["tokenize", *sorted(needed)]
    return stanza.Pipeline(
        "en", dir=models, processors=processors, download_method=None, device="cpu", verbose=False
    )


def analyse(
    models: str, operations: tuple[str, ...], texts: dict[Path, str]
) -> dict[tuple[Path, str], bytes]:
    documents = pipeline(models, operations).bulk_process(list(texts.values()))
    return {
        (file, operation): "".join(
            implementation(operation).write(sentence, Counter()) for sentence in document.sentences
        ).encode()
        for file, document in zip(texts, documents, strict=True)
        for operation in operations
    }


def main(models: str, out: Path, operations: tuple[str, ...], files: list[Path]) -> None:
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    cores = os.process_cpu_count()
    parts = defaultdict(list)
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        for results in pool.map(partial(analyse, models, operations), share_out(files, cores)):
            for key, data in results.items():
                parts[key].append(data)
    out.mkdir(parents=True, exist_ok=True)
    for (file, operation), pieces in parts.items():
        (out / f"{file.stem}.{operation}").write_bytes(implementation(operation).join(pieces))


if __name__ == "__main__":
    models, out, operations, *files = sys.argv[1:]
    main(models, Path(out), tuple(operations.split(",")), [Path(file) for file in files])
