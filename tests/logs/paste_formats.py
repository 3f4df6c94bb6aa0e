"""Transformations that a log undergoes when it is copied and pasted."""

import html
import re
import textwrap

from pmkit.explain.sentences import describe_event


def snapshot_trace(trace):
    return trace.log("Details"), [describe_event(event) for event in trace], trace.pipeline


def map_lines(transform):
    return lambda text: "".join(f"{transform(line)}\n" for line in text.splitlines())


def wrap_words(width, first_prefix="", later_prefix="", hyphens=False):
    def wrap_line(line):
        options = {"break_on_hyphens": hyphens, "break_long_words": False}
        return textwrap.fill(first_prefix + line, width, subsequent_indent=later_prefix, **options)

    return map_lines(wrap_line)


def wrap_columns(width):
    return map_lines(lambda line: "\n".join(re.findall(f".{{1,{width}}}", line)))


def insert_warnings(text):
    lines = text.splitlines(keepends=True)
    for index in range(len(lines) - 5, 5, -37):
        lines.insert(index, "warning: <unknown>:0:0: something else happened\n")
    return "".join(lines)


PASTE_FORMATS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "web page": lambda text: text.replace("  ", "\xa0 "),
    "no last newline": str.rstrip,
    "trailing spaces": map_lines(lambda line: f"{line}  "),
    "double spaced": map_lines(lambda line: f"{line}\n"),
    "colours": map_lines(lambda line: f"\x1b[0;31m{line}\x1b[0m"),
    "quoted": map_lines(lambda line: f"> {line}"),
    "quoted twice": map_lines(lambda line: f"> > {line}"),
    "indented block": map_lines(lambda line: f"    {line}"),
    "fenced": lambda text: f"I ran this:\n\n```\n$ llc a.ll\n{text}$\n```\n\nAny idea why\n",
    "build server": map_lines(lambda line: f"2027-01-04T10:00:00.1234567Z {line}"),
    "jenkins": map_lines(lambda line: f"[2027-01-04T10:00:00.123Z] {line}"),
    "lit": map_lines(lambda line: f"# | {line}"),
    "diff": map_lines(lambda line: f"+{line}"),
    "comment": map_lines(lambda line: f"; {line}"),
    "numbered": lambda text: "".join(f"{n:6}\t{s}" for n, s in enumerate(text.splitlines(True))),
    "forum": lambda text: text.replace("'", "\u2019").replace("...", "\u2026"),
    "page source": lambda text: f"<pre>{html.escape(text, quote=False)}</pre>",
    "filecheck": map_lines(lambda line: f"; GCN-O2-NEXT: {line}"),
    "filecheck in C": map_lines(lambda line: f"// CHECK:{line}"),
    "mail": wrap_words(78, "> "),
    "mail, requoted": wrap_words(72, "> ", "> "),
    "wrapped": wrap_words(60),
    "wrapped at hyphens": wrap_words(76, hyphens=True),
    "terminal": wrap_columns(80),
    "narrow terminal": wrap_columns(57),
    "other output": insert_warnings,
}
