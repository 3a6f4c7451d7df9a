"""The manual's examples and the notebooks run, and the reference is complete."""

import dataclasses
import inspect
import os
import re
import shlex
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest
import typer

import keras_textcls as ktc
from keras_textcls.cli import app, main
from keras_textcls.transformer import loading
from keras_textcls.workflows import tuning

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run: .*? -->\n+)?```(python|bash)\n(.*?)```", re.DOTALL)


def examples(page):
    """Its Python blocks and its `keras-textcls` lines, in order."""
    for skipped, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not skipped:
            yield code
        elif not skipped:
            yield from (shlex.split(x, True) for x in re.findall("^keras-textcls (.*)", code, re.M))


@pytest.fixture
def readers_folder(sample, dense_file, backbone, tmp_path, monkeypatch):
    """The files that the manual speaks of, with a tiny transformer and short trainings."""
    table = pd.DataFrame({"text": sample[0], "label": sample[1]})
    table[:60].to_csv(tmp_path / "tickets.csv", index=False)
    table.assign(text=table["text"] + " Thanks.")[60:200].to_csv(tmp_path / "test.csv", index=False)
    (tmp_path / "inbox.txt").write_text("\n".join(f"Hi, {text}" for text in sample[0][120:180]))
    (tmp_path / "tickets.keras").write_bytes(dense_file.read_bytes())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loading, "pick_backbone", lambda *_: (str(backbone), "a test"))
    monkeypatch.setattr(tuning, "DEFAULT_TRIALS", 1)
    replace = ktc.Recipe.replace
    monkeypatch.setattr(ktc.Recipe, "replace", lambda x, **y: replace(x, **y | {"epochs": 1}))


@pytest.mark.parametrize("page", [x for x in PAGES if list(examples(x))], ids=lambda x: x.stem)
def test_the_manuals_examples(page, readers_folder):
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            assert main(example) == 0, example


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda x: x.stem)
def test_notebooks(path, backbone, tmp_path, monkeypatch):
    """The cell tagged `parameters` is replaced, so that each runs on the sample."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    notebook = nbformat.read(path, 4)
    assert any(cell.get("outputs") for cell in notebook.cells)  # saved with its outputs
    (cell,) = [x for x in notebook.cells if "parameters" in x.metadata.get("tags", ())]
    cell.source += f"\nDATA, BACKBONE = 'sample', {str(backbone)!r}"
    cell.source += "\nSETTINGS = {'epochs': 1, 'validation': 0.2, 'refit': False}"
    nbclient.execute(notebook, cwd=tmp_path, timeout=400)


def test_every_public_name_has_its_arguments_and_an_example():
    found = [getattr(x, name) for x in (ktc, ktc.layers, ktc.models) for name in x.__all__]
    hooks = {"train_step", "test_step", "get_compile_config"}  # Keras calls these, and users do not
    hooks |= {"compile_from_config", "compile_from_recipe"}
    hooks |= {"make_train_function", "make_test_function"}
    names = set(vars(ktc.TextClassifier)) - hooks
    found += [getattr(ktc.TextClassifier, name) for name in names if name[0] != "_"]
    for each in filter(callable, found):
        assert ">>>" in each.__doc__ and ("Args:" in each.__doc__ or each is ktc.Recipe), each
        function = each.__init__ if inspect.isclass(each) else inspect.unwrap(each)
        own = function.__code__.co_varnames[: function.__code__.co_argcount]
        missing = [x for x in own if x not in ("self", "cls") and x not in each.__doc__]
        assert not missing or each in (ktc.Recipe, ktc.layers.ScalePooling), each


def test_every_public_name_flag_and_setting_is_documented():
    manual = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/*.md"))
    commands = typer.main.get_command(app).commands
    flags = [each.opts[0] for x in commands.values() for each in x.params if each.opts[0][0] == "-"]
    names = [*ktc.__all__, *ktc.layers.__all__, *ktc.models.__all__, *commands, *flags]
    names += [field.name for field in dataclasses.fields(ktc.Recipe)]
    assert [name for name in names if not re.search(rf"[`. ]{name}\b", manual)] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)]+)", page.read_text(encoding="utf-8")):
            name, _, anchor = target.partition("#")
            linked = page.parent / name if name else page
            assert linked.exists(), (page.name, target)
            if anchor:
                titles = re.findall("^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in titles]
                assert anchor in slugs, (page.name, target)
