"""A Sphinx extension that writes the reference pages, from `__all__` and the commands' help."""

import inspect
import re
import shutil
import textwrap
from importlib import import_module
from pathlib import Path

import typer.main
from sphinx.util.nodes import make_refnode

import rareclass
from rareclass.cli import app as command_line

SECTION = re.compile(r"^\w+\n-{3,}$", re.MULTILINE)
# What every scikit-learn estimator has, and what only fills in docstrings.
NOISE = re.compile(r"set_\w+_request|get_metadata_routing|[gs]et_params|set_callbacks|shared_docs")


def public_modules():
    """The package of each top-level name, and the one that is imported only by name."""
    things = [getattr(rareclass, name) for name in rareclass.__all__]
    homes = {inspect.getmodule(thing).__name__.split(".")[1] for thing in things}
    return [import_module(f"rareclass.{home}") for home in sorted({*homes, "distributed"})]


def heading(text, rule):
    return f"{text}\n{rule * len(text)}"


def directive(name, *lines):
    return f".. {name}\n" + textwrap.indent("\n".join(lines), "   ")


def entry(module, name):
    thing = getattr(module, name)
    if inspect.isclass(thing):
        return directive(f"autoclass:: {name}", ":members:", ":inherited-members:")
    if inspect.isfunction(thing):
        return directive(f"autofunction:: {name}")
    alias = re.sub(r"(\w+\.)+", "", str(thing))
    return directive(f"py:type:: {name}", f":canonical: {alias}")


def summary(module):
    names = sorted(name for name in module.__all__ if callable(getattr(module, name)))
    yield directive(f"currentmodule:: {module.__name__}")
    yield directive("autosummary::", ":signatures: none", "", *names)


def module_page(module):
    yield heading(module.__name__, "=")
    yield directive(f"automodule:: {module.__name__}")
    yield from (entry(module, name) for name in sorted(module.__all__))


def api_page(modules):
    yield heading("Python API", "=")
    yield "Most samplers, classifiers and functions can also be imported from ``rareclass`` itself."
    yield directive("toctree::", ":hidden:", "", *(module.__name__ for module in modules))
    for module in modules:
        yield heading(module.__name__, "-")
        yield module.__doc__
        yield from summary(module)


def commands_page():
    yield heading("Commands", "=")
    group = typer.main.get_command(command_line)
    for name, command in group.commands.items():
        context = command.context_class(command, info_name=f"rareclass {name}", terminal_width=80)
        yield heading(f"rareclass {name}", "-")
        yield directive("code-block:: text", "", command.get_help(context))


def write_pages(app):
    modules = public_modules()
    pages = {module.__name__: module_page(module) for module in modules}
    pages |= {"api": api_page(modules), "commands": commands_page()}
    folder = Path(app.srcdir, "reference")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, blocks in pages.items():
        (folder / f"{name}.rst").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


def complete_docstring(app, what, name, thing, options, lines):
    """Give a class without sections those of its base, and inherited methods one paragraph."""
    text = "\n".join(lines)
    if what == "class" and not SECTION.search(text):
        for base in thing.__mro__[1:]:
            inherited = inspect.cleandoc(base.__doc__ or "")
            if base.__module__.startswith("rareclass") and (found := SECTION.search(inherited)):
                text += "\n\n" + inherited[found.start() :]
                break
    elif what in ("method", "property"):
        origin = getattr(getattr(thing, "fget", thing), "__module__", None) or ""
        if origin.startswith("sklearn") or not getattr(thing, "__doc__", None):
            text = re.sub(r":\w+:`(.*?)( <.*?>)?`", r"\1", text.split("\n\n")[0])  # no links
    lines[:] = [*text.splitlines(), ""]


def skip_member(app, what, name, thing, skip, options):
    """Show methods and properties; the docstring of a class has its parameters and attributes."""
    if getattr(thing, "__isabstractmethod__", False):
        return False  # the hook that a new sampler writes
    is_member = inspect.isroutine(thing) or isinstance(thing, property)
    return True if NOISE.fullmatch(name) or not is_member else None


def link_short_name(app, env, node, text):
    """Link `SMOTE` and `rareclass.SMOTE` to the package that they are documented in."""
    if node.get("refdomain") != "py":
        return None
    name = node["reftarget"].removeprefix("rareclass.")
    for full_name, target in env.domains["py"].objects.items():
        if re.fullmatch(rf"rareclass\.(?!distributed)\w+\.{re.escape(name)}", full_name):
            return make_refnode(app.builder, node["refdoc"], target.docname, target.node_id, text)
    return None


def setup(app):
    app.connect("builder-inited", write_pages)
    app.connect("autodoc-process-docstring", complete_docstring, priority=100)  # before napoleon
    app.connect("autodoc-skip-member", skip_member)
    app.connect("missing-reference", link_short_name)
