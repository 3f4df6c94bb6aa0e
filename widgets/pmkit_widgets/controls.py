"""The parts that are labelled inputs, each for one value of the pipeline."""

from typing import Any

from pmkit.errors import make_name_error
from pmkit.model.rules import CHOICES, RELEASES, Rules
from pmkit.sources import Source
from pmkit_widgets.scenes import Data
from pmkit_widgets.scenes.declarations import get_members
from pmkit_widgets.view import View
from pmkit_widgets.workbench import Workbench, ensure_workbench

RULE_LABELS = {
    "llvm": "LLVM release",
    "bisect_limit": "Opt-bisect limit",
    "verify": "Verify preserved analyses",
    "inherit_immutables": "On-the-fly managers inherit immutables",
    "executed_flag": "Executed flag on",
    "verify_remedy": "Verifier remedy",
}
SET_VERBS = {"transitive": "requires transitively", "uses": "uses if available"}


class Controls(View):
    """`describe_controls` lists the inputs, and `set_value` applies one and returns success."""

    ASKS = ("describe_controls", "set_value")
    MODULE = "controls"

    def describe_controls(self) -> list[Data]:
        raise NotImplementedError

    def render_static(self) -> object:
        return "\n".join(f"{it['label']}: {it['value']}" for it in self.describe_controls())


class Toggle(Controls):
    """One cell of the matrix, as `Toggle(bench, "cse", "preserves", "domtree")`, or a flag."""

    def __init__(
        self, source: Source | Workbench, key: str, field: str, analysis: str = ""
    ) -> None:
        workbench = ensure_workbench(source)
        pipeline = workbench.pipeline
        pipeline.toggle(key, field, analysis)  # Validates the arguments.
        self._target = pipeline[key].key, field, analysis and pipeline[analysis].key
        verb = SET_VERBS.get(field, field.replace("_", " "))
        self._label = f"{pipeline[key].name} {verb} {analysis and pipeline[analysis].name}".strip()
        super().__init__(workbench)

    def describe_controls(self) -> list[Data]:
        pipeline, (key, field, analysis) = self.workbench.pipeline, self._target
        if key not in pipeline or (analysis and analysis not in pipeline):
            return [{"label": self._label, "value": False, "disabled": True}]
        decl = pipeline[key]
        value = analysis in get_members(decl, field) if analysis else bool(getattr(decl, field))
        return [{"label": self._label, "value": value}]

    def set_value(self, index: int, value: bool) -> bool:
        is_unchanged = self.describe_controls()[index]["value"] == value
        return is_unchanged or self.workbench.try_edit("toggle", *self._target)


class RuleBoard(Controls):
    """A control for every rule."""

    _fields = tuple(Rules.VALIDATORS)

    def describe_controls(self) -> list[Data]:
        def describe_rule(field: str) -> Data:
            value = getattr(self.workbench.pipeline.rules, field)
            label = RULE_LABELS.get(field, field.replace("_", " ").capitalize())
            if options := {"llvm": RELEASES, **CHOICES}.get(field):
                return {"label": label, "value": value, "options": [*options]}
            text = "" if value is None else str(value)
            return {"label": label, "value": value if isinstance(value, bool) else text}

        return [*map(describe_rule, self._fields)]

    def set_value(self, index: int, value: Any) -> bool:
        if isinstance(value, str) and "options" not in self.describe_controls()[index]:
            value = int(value) if value.strip().isdecimal() else value.strip() or None
        return self.workbench.try_edit("set_rule", self._fields[index], value)


class Rule(RuleBoard):
    """One field of the rules: the release, an option or a remedy."""

    def __init__(self, source: Source | Workbench, field: str) -> None:
        if field not in Rules.VALIDATORS:
            raise make_name_error("rule", field, Rules.VALIDATORS)
        self._fields = (field,)
        super().__init__(source)
