"""Writes a pipeline as the Python that builds it."""

from pmkit.formats.pipeline_file import to_data
from pmkit.model.pipeline import Pipeline

MAX_INLINE_WIDTH = 68


def to_python(pipeline: Pipeline) -> str:
    lines = (f"    {key}={_format_literal(v, 1)},\n" for key, v in to_data(pipeline).items())
    return f"import pmkit\n\npipeline = pmkit.Pipeline(\n{''.join(lines)})\n"


def _format_literal(value: object, depth: int) -> str:
    """Format `value` on one line if it fits, and otherwise with one item per line."""
    if isinstance(value, dict):
        items = [f"{key!r}: {_format_literal(item, depth + 1)}" for key, item in value.items()]
    elif isinstance(value, list | tuple):
        items = [_format_literal(item, depth + 1) for item in value]
    else:
        return repr(value)
    indent, text = "    " * depth, ", ".join(items)
    if "\n" in text or len(indent + text) > MAX_INLINE_WIDTH:
        text = "".join(f"\n{indent}    {item}," for item in items) + f"\n{indent}"
    return f"{{{text}}}" if isinstance(value, dict) else f"[{text}]"
