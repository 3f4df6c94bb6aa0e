"""The HTML of tasks and verdicts. All text is escaped, and only `backticks` mark code."""

import re
from collections.abc import Iterable
from html import escape

from pmkit import Pass, Pipeline
from pmkit.explain.formatting import join_words

MAX_ROWS = 14


def render_element(tag: str, style: str, text: str) -> str:
    content = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text, quote=False))
    return f'<{tag} style="{style}">{content}</{tag}>'


def render_paragraph(text: str) -> str:
    return render_element("p", "margin:.3em 0", text)


def render_section(title: str, text: str, code: str = "") -> str:
    listing = code and f'<pre style="margin:.3em 0">{escape(code, quote=False)}</pre>'
    return render_paragraph(text).replace(">", f"><b>{title}.</b> ", 1) + listing


def render_box(parts: Iterable[str], color: str) -> str:
    """`color` names one of Jupyter's theme variables."""
    style = f"border-left:4px solid var(--jp-{color}-color1,gray);padding:.1em .8em"
    return "\n".join([f'<div style="{style}">', *parts, "</div>"])


def render_passes(pipeline: Pipeline) -> str:
    """Return a table of the entries and the other declarations, if it has at most MAX_ROWS rows."""
    keys = {decl.key for decl in pipeline.added}
    rows = [_describe_pass(decl, f"{index}. ") for index, decl in enumerate(pipeline.added)]
    rows += [_describe_pass(decl) for key, decl in pipeline.passes.items() if key not in keys]
    if not 0 < len(rows) <= MAX_ROWS:
        return ""
    header = {column: column for column in rows[0] if any(row[column] for row in rows)}
    body = "\n".join(
        f"<tr>{''.join(render_element(tag, 'text-align:left', row[c]) for c in header)}</tr>"
        for tag, row in [("th", header), *(("td", row) for row in rows)]
    )
    table = f'<table style="margin:.5em 0;table-layout:auto">\n{body}</table>'
    return table + render_element("p", "margin:.3em 0;opacity:.75", _describe_setting(pipeline))


def _describe_setting(pipeline: Pipeline) -> str:
    """The manager, the other rules and the program, on which the answer depends too."""
    rules = {**pipeline.rules.non_default_fields}
    manager = rules.pop("manager", "legacy")
    names = [f"`{name}`" for name, it in pipeline.functions.items() if not it.declaration]
    settings = "".join(f", with `{field} = {value}`" for field, value in rules.items())
    program = f"the function{'s' * (len(names) != 1)} {join_words(names)}"
    return f"The {manager} pass manager runs them on {program}{settings}."


def _describe_pass(decl: Pass, prefix: str = "") -> dict[str, str]:
    role = "analysis" if decl.analysis or decl.kind == "group" else "pass"
    kind = "analysis group" if decl.kind == "group" else f"{decl.kind} {role}"
    if decl.implements:
        kind += f", {'default of' if decl.default else 'implements'} {decl.implements}"
    preserved = ["the CFG"] * decl.preserves_cfg + [*decl.preserves]
    verbs = "breaks", "points into", "requests", "keeps its first"
    fields = zip(verbs, (decl.breaks, decl.points_into, decl.peeks, decl.keeps), strict=True)
    behavior = [f"{verb} {', '.join(keys)}" for verb, keys in fields if keys]
    behavior += ["changes nothing"] * (role == "pass" and not decl.changes)
    return {
        "pass": f"{prefix}`{decl.key}`",
        "name": decl.name * (decl.name != decl.key),  # Verdicts use the name.
        "is": kind + ", CFG-only" * decl.cfg_only,
        "requires": ", ".join(k + " (transitive)" * (k in decl.transitive) for k in decl.required),
        "uses if available": ", ".join(decl.uses),
        "preserves": "everything" if decl.preserves_all else ", ".join(preserved),
        "what its code really does": "; ".join(behavior),
    }
