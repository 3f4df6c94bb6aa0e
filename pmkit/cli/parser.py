"""The arguments of every command, and the function that handles it."""

from argparse import ArgumentParser
from pathlib import Path

from pmkit.formats.debug_pass import LEVELS
from pmkit.model.rules import CHOICES

PARSER = ArgumentParser("pmkit", description="See what LLVM's pass managers do with analyses.")
PARSER.add_argument("--version", action="store_true", help="print pmkit's version")
_SUBPARSERS = PARSER.add_subparsers(metavar="COMMAND", required=True)
COMMANDS = _SUBPARSERS.choices

SOURCE = ArgumentParser(add_help=False)
add = SOURCE.add_argument
add("source", metavar="SOURCE", help="a pipeline file, log, C++ or bundled name; - for stdin")
add("--pipeline", type=int, metavar="N", help="which pipeline of a log (default: the largest)")
add("--check-prefix", metavar="A,B", help="which RUN line of a FileCheck test (default: the first)")
add("--manager", choices=CHOICES["manager"], help="the pass manager (default: the source's)")
add("--program", metavar="FILE.ll", help="take the functions, loops and calls from this IR")

FORCE = ArgumentParser(add_help=False)
FORCE.add_argument("--force", action="store_true", help="let -o overwrite any file")


def add_command(name: str, handler: str, summary: str, *parents: ArgumentParser) -> ArgumentParser:
    """`handler` is MODULE.FUNCTION in this package. It is imported only if the command runs."""
    parser = _SUBPARSERS.add_parser(name, help=summary, description=summary, parents=parents)
    parser.set_defaults(handler=handler)
    return parser


add = add_command("lab", "lab.start_lab", "copy the course and open JupyterLab on it").add_argument
add("directory", metavar="DIRECTORY", nargs="?", default="pmkit-course", type=Path)
add("--no-browser", action="store_true", help="only print JupyterLab's URL")
add("--port", type=int, help="the port to try first")
add("--no-lab", action="store_true", help="only copy the course")

summary = "write a static site with the playground and the course, which run in the browser"
add = add_command("site", "site.write_site", summary).add_argument
add("directory", metavar="DIRECTORY", help="created if missing; other files in it are kept")
for option, text in ("--pipelines", "sources for the playground"), ("--lessons", "notebooks"):
    text = f"your own {text}, or directories of them"
    add(option, action="extend", nargs="+", default=[], metavar="PATH", help=text)
add("--force", action="store_true", help="overwrite files that pmkit site did not write")

summary = "create, refresh, test or copy a lesson"
_lesson = _SUBPARSERS.add_parser("lesson", help=summary, description=summary)
_actions = _lesson.add_subparsers(metavar="ACTION", required=True)
for action, function, summary in [
    ("new", "create_lesson", "create a notebook and its tasks from the template"),
    ("refresh", "refresh_lessons", "run notebooks, and store their reference outputs"),
    ("test", "test_lessons", "run notebooks under nbval, and compare their outputs"),
    ("copy", "copy_lessons", "write students' copies, which have no outputs"),
]:
    _action = _actions.add_parser(action, help=summary, description=summary)
    _action.set_defaults(handler=f"lesson.{function}")
    add = _action.add_argument
    if action == "new":
        add("name", metavar="NAME", help="writes NAME.ipynb and NAME.py")
    else:
        add("paths", metavar="NOTEBOOK", nargs="+", type=Path, help="a file, or a directory")
    if action == "copy":
        add("-o", "--output", metavar="DIRECTORY", required=True, type=Path)

add_command("list", "queries.print_bundled_names", "print the bundled names")

summary = "show what one of LLVM's passes requests, preserves and breaks"
add = add_command("catalog", "queries.print_catalog", summary).add_argument
add("name", metavar="NAME", nargs="?", default="", help="its opt name or class (default: list all)")
add("--json", action="store_true", help="print the entries as JSON")

add = add_command("run", "queries.print_log", "print LLVM's log of a pipeline", SOURCE).add_argument
add("--debug-pass", choices=LEVELS, default="Executions", help="the level (default: %(default)s)")

summary = "count each analysis's builds and rebuilds, and name the passes that cause them"
add = add_command("summary", "queries.print_summary", summary, SOURCE).add_argument
add("--json", action="store_true", help="print the rows as JSON, with every cause")

summary = "explain the builds of an analysis, in at most 60 lines"
add = add_command("why", "queries.print_explanation", summary, SOURCE).add_argument
add("analysis", metavar="ANALYSIS", nargs="?", help="a pass: its key, name, class or opt name")
add("--step", type=int, metavar="N", help="explain this step instead")
add("--function", default="", metavar="NAME", help="explain every build in this function")
add("--all", action="store_true", help="explain every build, however long the answer")

summary = "report faults, recomputation and unnecessary declarations"
add = add_command("check", "check.check_sources", summary, SOURCE).add_argument
add("other_sources", metavar="SOURCE", nargs="*", help="more sources, or directories to search")
add("--json", action="store_true", help="print every finding as JSON")
add("--all", action="store_true", help="print every note in full")

fix = add_command("fix", "fix.fix_source", "repair a pipeline, keeping its comments", SOURCE, FORCE)
add = fix.add_mutually_exclusive_group().add_argument
add("-o", "--output", metavar="FILE", help="the file to write (default: standard output)")
add("--in-place", action="store_true", help="edit SOURCE, which must be a pipeline file or C++")

summary = "rank addPreserved lines by the builds that each would save"
add = add_command("savings", "queries.print_savings", summary, SOURCE).add_argument
add("analysis", metavar="ANALYSIS", nargs="?", help="only lines that preserve this analysis")
add(
    "--by", choices=("builds", "time"), help="the ranking (default: builds); time needs a recording"
)
add("--json", action="store_true", help="print the lines as JSON")

add_command("contrast", "queries.print_contrast", "compare the two pass managers", SOURCE)

summary = "write the stepper as one self-contained HTML page"
add = add_command("html", "html.write_page", summary, SOURCE, FORCE).add_argument
add("-o", "--output", metavar="FILE", required=True, help="the file to write")
add("--function", action="append", metavar="NAME", help="include only this function (repeatable)")

summary = "write a view at a step as SVG, PNG or PDF, or a range of steps as one PDF"
export = add_command("export", "export.export_view", summary, SOURCE, FORCE)
add = export.add_mutually_exclusive_group().add_argument
add("--step", type=int, metavar="N", help="the step (default: the first fault, or else the last)")
add("--steps", metavar="A-B", help="one page for each step from A to B")
add = export.add_argument
add("-o", "--output", metavar="FILE", required=True, help="a .svg, .png or .pdf file")
text = "managers, analyses, lifetimes (the default), usage, matrix or code"
add("--view", default="lifetimes", metavar="NAME", help=text)
add("--analysis", default="", metavar="NAME", help="code: the result to draw on the graph")
add("--function", default="", metavar="NAME", help="code: the function (default: the step's)")

summary = "print a finding, its smallest pipeline and a reproducer as Markdown for an issue"
add = add_command("report", "report.print_report", summary, SOURCE).add_argument
add("--finding", default="1", metavar="WHICH", help="a code, or a position in check --all (1)")
add(
    "--input", metavar="FILE", help="a recording's input (default: the file of that name beside it)"
)
add(
    "--plugin", action="append", default=[], metavar="LIB", help="a recording's plugin (repeatable)"
)
add("--llvm-config", metavar="PATH", help="which LLVM (default: the newest on PATH)")

summary = "compare the simulation with a run on an installed LLVM"
add = add_command("confirm", "llvm.confirm_source", summary, SOURCE).add_argument
add("--llvm-config", metavar="PATH", help="which LLVM (default: the pipeline's release, on PATH)")

summary = "record a real compilation by an installed LLVM"
record = add_command("record", "record.record_file", summary, FORCE)
add = record.add_mutually_exclusive_group(required=True).add_argument
add("--passes", metavar="TEXT", help="run opt with this pipeline, such as 'default<O2>'")
add("--codegen", action="store_true", help="run llc's back end")
add = record.add_argument
add("file", metavar="FILE", help="IR (.ll or .bc), C or C++")
add("-o", "--output", metavar="OUTPUT", required=True, help="the recording to write (.pmrec)")
add("-O", dest="level", type=int, default=2, help="the level of clang and llc (default: 2)")
add("--plugin", action="append", default=[], metavar="LIB", help="load a plugin (repeatable)")
add("--function", action="append", default=[], metavar="NAME", help="store its IR (repeatable)")
add("--manager", choices=CHOICES["manager"], help="the back end's pass manager (default: legacy)")
add("--triple", default="", help="the target (default: the IR's, or this machine)")
add("--options", default="", help="additional opt or llc options, as in --options=-mcpu=znver4")
add("--clang-options", default="", help="options for C and C++, as in --clang-options=-Iinclude")
add("--llvm-config", metavar="PATH", help="which LLVM (default: the newest on PATH)")

summary = "record a back end's pass declarations from an installed LLVM"
add = add_command("capture", "llvm.capture_back_end", summary, FORCE).add_argument
add("triple", metavar="TRIPLE", help="a target such as aarch64-linux-gnu; or opt, up to LLVM 14")
add("-O", dest="level", type=int, default=2, help="the optimization level, 0 to 3 (default: 2)")
add("--llvm-config", metavar="PATH", help="which LLVM (default: the newest on PATH)")
add("--options", default="", help="additional llc options, as in --options=-global-isel")
add("-o", "--output", metavar="FILE", help="a .toml or .json file (default: standard output)")

summary = "grade a class, and write a feedback page for each student"
add = add_command("grade", "grade.write_grades", summary, FORCE).add_argument
add("assignment", metavar="ASSIGNMENT.py", help="your program that defines the tasks")
add("submissions", metavar="SUBMISSIONS", help="a directory, or a zip file from an LMS")
add("--roster", metavar="FILE", help="a CSV file with a `student` column")
add("-o", "--output", metavar="FILE", required=True, type=Path, help="the CSV file to write")
add("--execute", action="store_true", help="run students' notebooks, with your own permissions")
