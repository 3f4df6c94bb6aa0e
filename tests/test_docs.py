"""Runs the examples in the README and the manual."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

import pmkit
from pmkit.cli.parser import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def find_code_blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def parametrize_pages(language):
    pages = [page for page in PAGES if find_code_blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@parametrize_pages("pycon")
def test_pycon_examples(page):
    session = "\n".join(find_code_blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(session, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed == 0


@parametrize_pages("python")
def test_python_examples(page, llvm):
    Path("prog.ll").write_text("define i32 @main() {\n  ret i32 0\n}\n")
    programs = find_code_blocks(page, "python")
    if re.search(r"\b(capture|confirm|record)\(", "".join(programs)):
        llvm(22)
    namespace = {}
    for number, program in enumerate(programs):
        (path := Path(f"example{number}.py")).write_text(program, encoding="utf-8")
        exec(compile(program, path.resolve(), "exec"), namespace)
    assert namespace.keys() > {"__builtins__"}


@parametrize_pages("toml")
def test_toml_examples(page):
    for text in find_code_blocks(page, "toml"):
        assert len(pmkit.loads(text).run())


def test_console_examples(command):
    sessions = [block for page in PAGES for block in find_code_blocks(page, "console")]
    examples = re.findall(r"(?m)^\$ pmkit (.*)\n((?:[^$].*\n)+)", "$\n".join(sessions))
    assert examples
    for arguments, expected in examples:
        actual = command(*shlex.split(arguments))[1]
        assert doctest.OutputChecker().check_output(expected, actual, doctest.ELLIPSIS), actual


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_field_and_command_is_documented():
    text = (ROOT / "docs/file-format.md").read_text(encoding="utf-8")
    fields = [*pmkit.Pass.VALIDATORS, *pmkit.Function.VALIDATORS, *pmkit.Rules.VALIDATORS]
    assert [field for field in fields if f"`{field}`" not in text] == []
    text = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`pmkit {name}" not in text] == []
