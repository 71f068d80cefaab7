"""runner against the usual tools: whole commands, on the same cores, in one run. Linux only.

uv run --group benchmark python -m benchmarks.speed MODELS LONG_BOOK SHORT_BOOK PDF_FOLDER
"""

import json
import os
import re
import sys
import tempfile
from pathlib import Path
from statistics import median

import click

from benchmarks.measuring import (
    RUNNER,
    Timed,
    forget_results,
    print_head,
    print_row,
    timed,
    write_job,
)
from benchmarks.pdf_peers import make_corpus
from benchmarks.scoring import agreement
from runner.operations.contract import Document
from runner.operations.documents import text_of

ANALYSES = ("POS", "CONSTITUENCY", "DEPENDENCY")
PDF_MIX = ("ToImage", "ToText", "ToImage", "ToHTML")
PARTS = ("long", "short", "alone", "texts", "cores", "pdf", "start")
PATH = click.Path(exists=True, resolve_path=True, path_type=Path)


class Bench:
    def __init__(self, work: Path, models: Path, long_book: Path, short_book: Path, pdfs: Path):
        self.work, self.models, self.short_book, self.pdfs = work, models, short_book, pdfs
        self.words = re.findall(r"\S+\s*", text_of(Document(long_book.read_bytes())))[:100_000]
        self.long_book = work / "long.txt"
        self.long_book.write_text("".join(self.words))
        self._on_all_cores: Timed | None = None

    def compare(
        self, work: str, peer: str, theirs: float, ours: float, target: str, note=""
    ) -> None:
        print_row(
            work,
            peer,
            f"{theirs:.1f} s",
            f"{ours:.2f} s",
            f"**{theirs / ours:.1f}x**",
            target,
            note,
        )

    def ours(self, files, operations, cores=None) -> tuple[Path, Timed]:
        lines = [(operation, file) for file in files for operation in operations]
        spec = write_job(
            Path(tempfile.mkdtemp(dir=self.work)), lines, f"nlp:\n  models: {self.models}\n"
        )
        forget_results()
        return spec, timed(*RUNNER, "apply", spec, cores=cores)

    def against_stock(self, work: str, files, operations, target: str) -> tuple[Path, Timed]:
        spec, ours = self.ours(files, operations)
        out = spec.parent / "stock"
        stock = timed(
            sys.executable, "-m", "benchmarks.stock", self.models, out, ",".join(operations), *files
        )
        rows = list(map(json.loads, (spec.parent / "out/report.jsonl").read_text().splitlines()))
        notes = []
        for operation in operations:
            both = spec.parent / "ours.all", spec.parent / "stock.all"
            results = [
                spec.parent / "out" / row["output"] for row in rows if row["operation"] == operation
            ]
            for path, parts in zip(
                both, (results, [out / f"{it.stem}.{operation}" for it in files]), strict=True
            ):
                path.write_bytes(b"".join(part.read_bytes() for part in parts))
            notes.append(f"{operation} {agreement(operation, *both):.2%}")
        memory = " against ".join(f"{run.peaks['compute'] / 1e9:.2f} GB" for run in (ours, stock))
        self.compare(
            work,
            "stock Stanza",
            stock.seconds,
            ours.seconds,
            target,
            f"{', '.join(notes)}; {memory}",
        )
        return spec, ours

    def long(self) -> None:
        work = f"Three analyses, {len(self.words):,} words"
        spec, first = self.against_stock(work, [self.long_book], ANALYSES, "10x")
        self._on_all_cores = first
        again = median(timed(*RUNNER, "apply", spec).seconds for _ in range(3))
        self.compare("The same job again", "its first run", first.seconds, again, "50x")

    def short(self) -> None:
        self.against_stock("Three analyses, the short book", [self.short_book], ANALYSES, "8x")

    def alone(self) -> None:
        for operation in ANALYSES:
            self.against_stock(
                f"{operation} alone, the short book", [self.short_book], [operation], "6x"
            )

    def texts(self) -> None:
        files = [self.work / f"text{number}.txt" for number in range(len(self.words) // 200)]
        for number, file in enumerate(files):
            file.write_text("".join(self.words[200 * number : 200 * (number + 1)]))
        for name, operations in (("Three analyses", ANALYSES), ("POS", ["POS"])):
            self.against_stock(f"{name}, {len(files)} texts of 200 words", files, operations, "6x")

    def cores(self) -> None:
        first, second, *more = sorted(os.sched_getaffinity(0))
        one = self.ours([self.long_book], ANALYSES, {first})[1]
        two = (not more and self._on_all_cores) or self.ours(
            [self.long_book], ANALYSES, {first, second}
        )[1]
        self.compare(
            "The long book on two cores", "runner on one", one.seconds, two.seconds, "1.8x"
        )

    def pdf(self) -> None:
        files = make_corpus(self.pdfs, self.work / "pdfs", 1200)
        lines = [(PDF_MIX[number % 4], file) for number, file in enumerate(files)]
        runs, peer_runs = [], []

        def peer(name: str) -> float:
            out = tempfile.mkdtemp(dir=self.work)
            return timed(
                sys.executable, "-m", "benchmarks.pdf_peers", name, spec.with_name("list.txt"), out
            ).seconds

        for turn in range(3):
            spec = write_job(self.work / f"pdf{turn}", lines, "pdf:\n  pages: first\n")
            forget_results()
            runs.append(timed(*RUNNER, "apply", spec).seconds)
            peer_runs.append(peer("pymupdf"))
        self.compare("1,200 PDFs", "PyMuPDF", median(peer_runs), median(runs), "2x")
        self.compare("1,200 PDFs", "poppler", peer("poppler"), median(runs), "5x")

    def start(self) -> None:
        [file] = make_corpus(self.pdfs, self.work / "one", 1)

        def cold(turn: int) -> float:
            forget_results()
            return timed(
                *RUNNER, "apply", write_job(self.work / f"start{turn}", [("ToImage", file)])
            ).seconds

        def python(code: str) -> float:
            return median(timed(sys.executable, "-c", code).seconds for _ in range(9))

        ours, floor = median(map(cold, range(9))), python("import pypdfium2")
        figures = f"{floor:.2f} s", f"{ours:.2f} s", f"**+{ours - floor:.2f} s**"
        print_row("One PDF line, cold", "importing pypdfium2", *figures, "+1.5 s", "")
        ours = median(
            timed(*RUNNER, "validate", "jobspecs/gutenberg.yaml").seconds for _ in range(9)
        )
        floor = python("import yaml, jsonschema")
        figures = f"{floor:.2f} s", f"{ours:.2f} s", f"**{ours / floor:.1f}x as long**"
        print_row("`runner validate`", "importing yaml and jsonschema", *figures, "at most 3x", "")


@click.command(help=__doc__)
@click.argument("models", type=PATH)
@click.argument("long_book", type=PATH)
@click.argument("short_book", type=PATH)
@click.argument("pdf_folder", type=PATH)
@click.option("--only", type=click.Choice(PARTS), multiple=True)
def main(models: Path, long_book: Path, short_book: Path, pdf_folder: Path, only: tuple[str, ...]):
    with tempfile.TemporaryDirectory() as work:
        os.environ["RUNNER_HOME"] = f"{work}/home"
        bench = Bench(Path(work), models, long_book, short_book, pdf_folder)
        print_head(
            "Work",
            "Peer",
            "Peer's time",
            "runner",
            "Ratio",
            "Target",
            "Agreement; memory a process",
        )
        if set(only or PARTS) - {"pdf", "start"}:
            (sentence := bench.work / "first.txt").write_text("This job prepares the models.")
            print(
                f"First use: {bench.ours([sentence], ANALYSES)[1].seconds:.0f} s", file=sys.stderr
            )
        for part in only or PARTS:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
