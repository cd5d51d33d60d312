"""The examples in the README and the manual, run as a reader would run them."""

import doctest
import inspect
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner

import qiskit_paraqnn
from qiskit_paraqnn.cli import main

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
NEEDS_ACCOUNT = re.compile(r"--backend[ =]ibm_|--job\b")
# A user gets these back or catches them, and never calls them.
NOT_CALLED = {
    *("Finding", "Fitness", "NextSweep", "Outcome", "Reason", "Reconstruction", "Run", "Scan"),
    *("Spectrum", "InputError", "ParaQNNError"),
}


def blocks(page, language):
    """Yield each fenced block, behind enough blank lines for a traceback to give its place."""
    text = page.read_text(encoding="utf-8")
    for block in re.finditer(rf"^```(?:{language})\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        yield "\n" * text.count("\n", 0, block.start(1)) + block[1]


PAGES = [page for page in (README, *sorted(ROOT.glob("docs/*.md"))) if any(blocks(page, "python"))]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("qiskit_paraqnn/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.fixture(autouse=True)
def scratch_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "calibrations", tmp_path / "calibrations")
    monkeypatch.chdir(tmp_path)


def test_the_readme_has_a_python_example():
    assert README in PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_blocks_run(page):
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), namespace)


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples_run(name):
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted
    assert not failed


def test_whatever_a_user_calls_has_an_example():
    called = sorted(set(qiskit_paraqnn.__all__) - NOT_CALLED - {"__version__"})

    assert [name for name in called if ">>> " not in getattr(qiskit_paraqnn, name).__doc__] == []


@pytest.mark.parametrize("name", ["experiments", "plotting", "published", "simulation"])
def test_the_functions_of_a_subpackage_have_examples(name):
    module = import_module(f"qiskit_paraqnn.{name}")
    functions = filter(inspect.isfunction, (getattr(module, each) for each in module.__all__))

    # A formula of one line is its own example.
    assert {each.__name__ for each in functions if ">>> " not in each.__doc__} <= {"contradiction"}


def test_the_readmes_offline_commands_run():
    commands = [
        shlex.split(command, comments=True)
        for block in blocks(README, "sh|bash")
        for command in re.split(r"\n|&&", block)
        if command.split()[:1] == ["paraqnn"] and not NEEDS_ACCOUNT.search(command)
    ]
    assert commands
    for command in commands:
        result = CliRunner().invoke(main, command[1:], catch_exceptions=False)
        assert result.exit_code == 0, f"{shlex.join(command)}\n{result.output}"
