"""The README's examples and the notebooks run, and the reference is complete."""

import dataclasses
import os
import re
import shlex
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
import typer

import keras_textcls as ktc
from keras_textcls.cli import app, main

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_readmes_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"^keras-textcls (.*)", README, re.MULTILINE):
        assert main(shlex.split(line, comments=True)) == 0
    exec("\n".join(re.findall(r"```python\n(.*?)```", README, re.DOTALL)), {})
    assert [path.name for path in sorted(tmp_path.glob("serving/*/*"))] == ["1", "2"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda x: x.stem)
def test_notebooks(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    notebook = nbformat.read(path, 4)
    assert any(cell.get("outputs") for cell in notebook.cells)  # saved with its outputs
    nbclient.execute(notebook, cwd=tmp_path, timeout=400)


def test_every_public_name_flag_and_setting_is_documented():
    manual = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/*.md"))
    commands = typer.main.get_command(app).commands
    flags = [each.opts[0] for x in commands.values() for each in x.params if each.opts[0][0] == "-"]
    names = [*ktc.__all__, *ktc.layers.__all__, *ktc.models.__all__, *commands, *flags]
    names += [field.name for field in dataclasses.fields(ktc.Recipe)]
    assert [name for name in names if not re.search(rf"[`. ]{name}\b", manual)] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
