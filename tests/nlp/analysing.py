"""Run the engine as a worker does, on the small models."""

from pathlib import Path

from runner.operations.contract import Document, Options, Output
from runner.operations.nlp import engine

MODELS = Path(__file__).parents[1] / "models"
OPERATIONS = ("POS", "CONSTITUENCY", "DEPENDENCY")
FAST = Options(models=str(MODELS))
EXACT = Options(models=str(MODELS), precision="exact")

STORY = (Path(__file__).parent / "story.txt").read_text(encoding="utf-8")
PARAGRAPHS = STORY.split("\n\n")


def analyse(text, options=FAST, operations=OPERATIONS) -> dict[str, Output]:
    data = text.encode() if isinstance(text, str) else text
    shards = engine.cut(Document(data), operations, options)
    results = [engine.run([shard], options)[0] for shard in shards]
    return {name: engine.join(name, [result[name] for result in results]) for name in operations}


def linked_models(folder: Path) -> Path:
    """A model folder of the test's own, whose files are links until it replaces one."""
    for source in MODELS.glob("en/*/*.pt"):
        link = folder / source.relative_to(MODELS)
        link.parent.mkdir(parents=True)
        link.symlink_to(source)
    (folder / "resources.json").write_bytes((MODELS / "resources.json").read_bytes())
    return folder
