"""A pipeline whose names would break DOT, SVG, HTML, Python or C++ if they went in unescaped."""

from pmkit import Pipeline

ANALYSIS = '木 &amp; "q" {a|b} \\N\\l'
TRANSFORM = "</script><script>x()</script>'\\"

PIPELINE = Pipeline(
    [TRANSFORM, "<b>"],
    {
        "<木>": {"name": ANALYSIS, "analysis": True},
        TRANSFORM: {"requires": ["<木>"]},
        "<b>": {"requires": ["<木>"], "preserves": ["<木>"]},
    },
)
