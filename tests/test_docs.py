"""Every Python example runs, one namespace for each page, and so do the tutorials' commands."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from rareclass.cli import app

ROOT = Path(__file__).parent.parent
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```python" in text])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, example in EXAMPLE.findall(PAGES[name]):
        if language == "python":
            exec(compile(example, name, "exec"), namespace)
        elif name.startswith("tutorial-"):
            _, *words = shlex.split(example.replace("\\\n", ""))
            result = CliRunner().invoke(app, words, catch_exceptions=False)
            assert result.exit_code == 0, result.output


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    folder = ROOT if name == "README.md" else ROOT / "docs"
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[name])
    assert [target for target in targets if not (folder / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [name for name in PAGES if f"docs/{name}" not in PAGES["README.md"]] == ["README.md"]
