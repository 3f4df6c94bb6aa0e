"""The explorer and its parts. docs/explorer.md describes these names."""

from pmkit_widgets.answers import Findings, Savings, Summary, Why
from pmkit_widgets.comparisons import Comparison, Contrast
from pmkit_widgets.controls import Rule, RuleBoard, Toggle
from pmkit_widgets.editors import Changes, Matrix, Passes, Program, Share
from pmkit_widgets.explorer import Explorer
from pmkit_widgets.installed import Installed
from pmkit_widgets.openers import Opener, Paste
from pmkit_widgets.page import html
from pmkit_widgets.pinning import watch_cells
from pmkit_widgets.stage import Analyses, Code, Finder, Legend, Managers, Stage, Stepper, Timeline
from pmkit_widgets.workbench import Workbench

__all__ = [
    "Analyses",
    "Changes",
    "Code",
    "Comparison",
    "Contrast",
    "Explorer",
    "Finder",
    "Findings",
    "Installed",
    "Legend",
    "Managers",
    "Matrix",
    "Opener",
    "Passes",
    "Paste",
    "Program",
    "Rule",
    "RuleBoard",
    "Savings",
    "Share",
    "Stage",
    "Stepper",
    "Summary",
    "Timeline",
    "Toggle",
    "Why",
    "Workbench",
    "html",
]

watch_cells()
