"""The PDF tools that runner is timed against: first pages, 150 dpi, on every core.

    python -m benchmarks.pdf_peers pymupdf|poppler LIST OUT_DIR

LIST has a line of OPERATION<TAB>path for each PDF, with paths relative to the list.
"""

import argparse
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

DPI = 150
LARGEST_PAGE_INCHES = 20


def make_corpus(source_dir: Path, out_dir: Path, count: int) -> list[Path]:
    """`count` copies of the folder's usable PDFs, no two with the same bytes.

    Each PDF comes four times in a row, so that operations dealt out in a cycle of four give every
    PDF the same mix.
    """
    originals = [path for path in sorted(source_dir.glob("*.pdf")) if _is_usable(path)]
    if not originals:
        raise ValueError(f"{source_dir} holds no usable PDF")
    out_dir.mkdir(parents=True, exist_ok=True)
    copies = []
    for number in range(count):
        original = originals[number // 4 % len(originals)]
        copy = out_dir / f"{number:05}-{original.name}"
        copy.write_bytes(original.read_bytes() + b"\n%% copy %d\n" % number)
        copies.append(copy)
    return copies


def _is_usable(path: Path) -> bool:
    """Every tool can do all three operations: no password, no poster, and a text layer."""
    from runner.errors import DocumentError
    from runner.operations.pdf.reader import Pdf

    try:
        with Pdf(path.read_bytes()) as pdf:
            return all(
                max(page.inches) <= LARGEST_PAGE_INCHES and page.paragraphs()
                for page in pdf.pages([1])
            )
    except DocumentError:
        return False


def with_pymupdf(operation: str, source: Path, stem: Path) -> None:
    import pymupdf

    pymupdf.TOOLS.mupdf_display_errors(False)  # type: ignore[no-untyped-call]
    with pymupdf.open(source) as pdf:  # type: ignore[no-untyped-call]
        if operation == "ToImage":
            pdf[0].get_pixmap(dpi=DPI).save(f"{stem}.png")
        elif operation == "ToText":
            Path(f"{stem}.txt").write_text(pdf[0].get_text(), "utf-8")
        else:
            # Without images, as ours is.
            flags = pymupdf.TEXTFLAGS_XHTML & ~pymupdf.TEXT_PRESERVE_IMAGES
            Path(f"{stem}.html").write_text(pdf[0].get_text("xhtml", flags=flags), "utf-8")


def with_poppler(operation: str, source: Path, stem: Path) -> None:
    program, *arguments = {
        "ToImage": ["pdftoppm", "-png", "-r", str(DPI), "-singlefile", str(source), str(stem)],
        "ToText": ["pdftotext", str(source), f"{stem}.txt"],
        "ToHTML": ["pdftohtml", "-i", "-noframes", str(source), f"{stem}.html"],
    }[operation]
    subprocess.run([program, "-f", "1", "-l", "1", *arguments], check=True, capture_output=True)


PEERS = {
    "pymupdf": (ProcessPoolExecutor, with_pymupdf),
    "poppler": (ThreadPoolExecutor, with_poppler),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("list", type=Path)
    parser.add_argument("out_dir", type=Path)
    arguments = parser.parse_args()
    lines = [line.split("\t") for line in arguments.list.read_text("utf-8").splitlines() if line]
    operations = [operation for operation, _ in lines]
    sources = [arguments.list.parent / path for _, path in lines]
    stems = [arguments.out_dir / f"{number:05}" for number in range(len(lines))]
    arguments.out_dir.mkdir(parents=True, exist_ok=True)
    executor, convert = PEERS[arguments.peer]
    with executor(os.process_cpu_count()) as pool:
        done = list(pool.map(convert, operations, sources, stems, chunksize=8))
    print(f"{arguments.peer}: {len(done):,} files")


if __name__ == "__main__":
    main()
