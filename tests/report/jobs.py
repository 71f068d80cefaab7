"""A small finished job, with a result of every kind."""

from msgspec import structs

from runner.report import write_report
from runner.report.model import Row, Summary
from tests.pdf.converting import ALMANAC, convert_all

SUMMARY = Summary(
    job="3fa9c1d2",
    state="done",
    reason="",
    fleet="default",
    started=1_800_000_000,
    seconds=312,
    cost=0.04,
    words=204_112,
    models="small-models",
    methods=["Stanza, exact"],
    timeline=[(0, 0), (40, 2), (55, 6), (290, 1)],
)
TREE = "(ROOT (S (NP (DT The) (NN keeper)) (VP (VBD rang) (NP (PRP$ her) (NN bell))) (. .)))\n"
CONLLU = """\
# sent_id = 1
1\tShips\t_\tNOUN\tNNS\t_\t4\tnsubj\t_\t_
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\t_\tAUX\tVBP\t_\t4\taux\t_\t_
3\tn't\t_\tPART\tRB\t_\t4\tadvmod\t_\t_
4\tstop\t_\tVERB\tVB\t_\t0\troot\t_\t_

"""
ANALYSES = {"POS": "Ships/NNS and/or/CC boats/NNS\n", "CONSTITUENCY": TREE, "DEPENDENCY": CONLLU}


def succeeded(line, operation, output, source=None, **fields):
    source = source or f"https://example.org/{line}.pdf"
    return structs.replace(Row(line, operation, source, "ok", output, None, False, None), **fields)


def failed(line, error, source=None, operation="ToText", **fields):
    return succeeded(line, operation, None, source, status="error", error=error, **fields)


def write(folder, rows, thumbnails=None, **summary):
    path = folder / "job.html"
    write_report(path, structs.replace(SUMMARY, **summary), rows, thumbnails or {})
    return path


def write_sample(folder):
    (folder / "files").mkdir()
    rows, thumbnails = [], {}
    for operation, text in ANALYSES.items():
        rows.append(succeeded(len(rows) + 1, operation, f"files/{operation}.txt"))
        (folder / rows[-1].output).write_text(text)
    for operation, result in convert_all(ALMANAC).items():
        output = f"files/almanac #1{result.suffix}"
        (folder / output).write_bytes(result.data)
        rows.append(succeeded(len(rows) + 1, operation, output, note=result.note, cached=True))
        thumbnails[output] = result.thumbnail
    rows += [failed(7, "timed out"), failed(8, "HTTP 404"), failed(9, "HTTP 404")]
    return write(folder, rows, thumbnails)
