import re

import yaml

from runner import limits
from tests.support.user import ROOT
from tools import write_docs


def test_the_generated_pages_are_current():
    for path, text in write_docs.pages().items():
        assert path.read_text() == text, "run: uv run python -m tools.write_docs"


def test_the_table_of_limits_is_true_and_whole():
    rows = re.findall(r"\| ([\d,]+)[^|]*\| `(\w+)` \|", (ROOT / "docs/limits.md").read_text())
    assert {name: int(value.replace(",", "")) for value, name in rows} == {
        name: value for name, value in vars(limits).items() if name.isupper()
    }


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_the_pre_commit_hook_accepts_the_jobspecs(user):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    names = [
        path
        for path in ROOT.glob("jobspecs/*")
        if re.search(hook["files"], str(path.relative_to(ROOT)))
    ]
    assert user.run(*hook["entry"].split()[1:], *names).count(": ok") == 4
