"""Examples run, links lead somewhere, and every public class documents its parameters."""

import inspect
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from typer.testing import CliRunner

import rareclass
from rareclass.cli import app

ROOT = Path(__file__).parent.parent
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```python" in text])
def test_examples_run(name, tmp_path, monkeypatch):
    """A page has one namespace, and the commands of the tutorials run too."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, example in EXAMPLE.findall(PAGES[name]):
        if language == "python":
            exec(compile(example, name, "exec"), namespace)
        elif name.startswith(("quickstart", "tutorial-")):
            for line in example.replace("\\\n", "").splitlines():
                _, *words = shlex.split(line)
                result = CliRunner().invoke(app, words, catch_exceptions=False)
                assert result.exit_code == 0, result.output


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    folder = ROOT if name == "README.md" else ROOT / "docs"
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[name])
    assert [target for target in targets if not (folder / target).exists()] == []


def test_the_readme_and_the_site_list_every_page():
    names = sorted(PAGES.keys() - {"README.md", "index.md"})
    assert [name for name in names if f"(docs/{name})" not in PAGES["README.md"]] == []
    assert [name for name in names if Path(name).stem not in PAGES["index.md"].split()] == []


def public_classes():
    things = [getattr(rareclass, name) for name in rareclass.__all__]
    homes = {inspect.getmodule(thing).__name__.split(".")[1] for thing in things}
    modules = [import_module(f"rareclass.{home}") for home in sorted({*homes, "distributed"})]
    things = [getattr(module, name) for module in modules for name in module.__all__]
    return [thing for thing in things if inspect.isclass(thing)]


def described(kind):
    """The names with a description, in the nearest docstring that has sections, as on the site."""
    texts = [inspect.cleandoc(base.__doc__ or "") for base in kind.__mro__]
    text = next(text for text in texts if "\n---" in text)
    entries = re.findall(r"^(\w+(?:, \w+)*)( : .*)?(\n    \S)?", text, re.MULTILINE)
    return {name for names, *said in entries if any(said) for name in names.split(", ")}


@pytest.mark.parametrize("kind", public_classes(), ids=lambda kind: kind.__name__)
def test_every_parameter_is_documented(kind):
    assert kind.__doc__
    assert not re.search(r"\{\w+_(parameters|attributes)\}", kind.__doc__)
    assert set(inspect.signature(kind).parameters) - described(kind) == set()
