"""Runs the Python bodies of passes, and detects stale results by recomputing them.

The engine decides which result a request gets. This module stores the values of the results.
"""

from copy import deepcopy
from traceback import extract_tb
from typing import Any

from pmkit.engines.program_state import Resolve
from pmkit.engines.results import ResultId, ResultTable
from pmkit.errors import InputError, make_name_error
from pmkit.ir.api import Body, Requests
from pmkit.ir.history import Change, History, StaleResult
from pmkit.ir.library import get_body
from pmkit.ir.program import Program
from pmkit.ir.recompute import UNKNOWN, are_equal, make_argument, recompute_result
from pmkit.ir.reference import Reference
from pmkit.model.cfg import Cfg
from pmkit.model.cfg_text import parse_cfg
from pmkit.model.pipeline import Pipeline
from pmkit.model.program import Function, Unit, derive_fields
from pmkit.trace.causes import Cause
from pmkit.trace.events import Event, Kind
from pmkit.trace.recorder import FatalFault, Recorder
from pmkit.trace.schedule import Node


class Bodies:
    def __init__(
        self, pipeline: Pipeline, recorder: Recorder, functions: dict[str, Function]
    ) -> None:
        """`functions` is the engine's view of the program. It is updated as the code changes."""
        self.pipeline, self.recorder, self.functions = pipeline, recorder, functions
        self.history = History(Program(**{name: f.code for name, f in functions.items() if f.code}))
        self.cfgs = dict(self.history.before)
        self.values: dict[ResultId, Any] = {}
        self.latest_units: dict[Node, Unit] = {}
        self.valid_results: dict[ResultId, list[str]] = {}  # And the functions that each describes.
        self.unverified_change: Change | None = None

    def has_body(self, node: Node, unit: Unit) -> bool:
        """On a function without code, a pass follows its declaration even if it has a body."""
        return bool(get_body(node.decl)) and (not unit.function or unit.function in self.cfgs)

    def run_body(self, node: Node, unit: Unit, scope: list[Function], resolve: Resolve) -> bool:
        """Run the body on the functions in `scope`, and return whether it reports a change."""
        if unit.kind == "loop" and unit not in self.functions[unit.function].units:
            return False  # A pass on an earlier loop has removed this one.
        obtained: dict[ResultId, Any] = {}  # Each value as it was when first requested.
        unavailable: set[str] = set()

        def get_value(key: str, function_name: str, required: bool) -> Any:
            if not (result_id := resolve(key, function_name, required)):
                return unavailable.add(key)
            provider, of = result_id
            value = self.values.get((provider, of or self.latest_units.get(provider, unit)))
            if not of:
                return _make_released_value(value) if provider.decl.releases else value
            obtained.setdefault((provider, of), deepcopy(value))
            is_scalar = isinstance(value, int | float | str | None)
            is_on_the_fly = self.pipeline.is_legacy and function_name and not is_scalar
            return self.make_reference(provider, of, node, unit) if is_on_the_fly else value

        body, is_analysis = get_body(node.decl), node.decl.analysis
        assert body
        names = [function.name for function in scope if function.name in self.cfgs]
        cfgs = {n: self.cfgs[n].make_copy() if is_analysis else self.cfgs[n] for n in names}
        try:
            value = body(make_argument(unit, cfgs), Requests(self.pipeline, unit, cfgs, get_value))
            if is_analysis:
                self.store_value(node, unit, names, value)
            reported = not is_analysis and bool(value)
        except Exception as error:
            detail = _describe_error(error, body)
            raise self.emit_fault(Cause.BODY_RAISED, node, unit, detail) from None
        for result_id, old_value in obtained.items():
            if not are_equal(self.values.get(result_id), old_value):  # The body has updated it.
                self.record_value(*result_id)
        if not is_analysis:
            before, changed = self.history.after, self.validate_changes(node, unit, names)
            after = before.with_functions(changed) if changed else before
            keys = frozenset(provider.key for provider, _ in obtained), frozenset(unavailable)
            step = self.recorder.step_count
            change = Change(step, node, unit, before, after, (*changed,), reported, *keys)
            self.history.changes.append(change)
            self.unverified_change = change
        return reported

    def store_value(self, node: Node, unit: Unit, names: list[str], returned: Any) -> None:
        if not are_equal(value := deepcopy(returned), returned):
            raise InputError("a result must equal its copy: return a dict, a set or a dataclass")
        self.values[node, unit], self.latest_units[node] = value, unit
        self.record_value(node, unit)
        # A value that is computed from a stale result is not the fault of any later pass.
        self.valid_results.pop((node, unit), None)
        if are_equal(value, recompute_result(self.pipeline, node.decl, unit, names, self.cfgs)):
            self.valid_results[node, unit] = names

    def record_value(self, node: Node, unit: Unit) -> None:
        version = self.recorder.step_count, deepcopy(self.values[node, unit])
        self.history.values.setdefault((node.key, unit.function), []).append(version)

    def make_reference(self, node: Node, of: Unit, user: Node, unit: Unit) -> Reference:
        """An on-the-fly result refers to an instance, which the next request overwrites."""
        unreported = [Event(Kind.FAULT, Cause.READS_REUSED, node, unit, user)]

        def get_target() -> Any:
            current_unit = self.latest_units.get(node, of)
            if current_unit != of and unreported:
                self.recorder.emit(unreported.pop())
            return self.values.get((node, current_unit))

        return Reference(get_target)

    def validate_changes(self, node: Node, unit: Unit, names: list[str]) -> dict[str, Cfg]:
        """Return the functions that the body has changed, and update `self.functions`."""
        changed = {}
        for name in names:
            try:
                if (text := repr(self.cfgs[name])) != repr(self.history.after[name]):
                    changed[name] = parse_cfg(text, name, strict=False)
                    fields = derive_fields(changed[name])
                    for callee in sorted(set(fields["calls"]) - self.functions.keys()):
                        raise make_name_error("function", callee, self.functions)
                    self.functions[name] = self.functions[name].replace(code="", **fields)
            except Exception as error:
                raise self.emit_fault(Cause.MALFORMED, node, unit, f"in {name}, {error}") from None
        return changed

    def verify_results(self, results: ResultTable) -> None:
        """Compare each result that remains after invalidation with a recomputed one."""
        change, self.unverified_change = self.unverified_change, None
        if not change or not (change.functions or change.obtained_keys):
            return
        by, emit = change.by, self.recorder.emit
        if change.functions and not change.reported:
            emit(Event(Kind.FAULT, Cause.UNREPORTED_CHANGE, by, change.unit, by))
        function = self.functions.get(change.unit.function)
        scope = function.unit if function else change.unit
        for node, unit, result in list(results.iter_overlapping(scope)):
            if (names := self.valid_results.get((node, unit))) is None:
                continue
            expected = recompute_result(self.pipeline, node.decl, unit, names, change.after)
            if expected is UNKNOWN or are_equal(cached := self.values[node, unit], expected):
                continue
            if node.key == "basiccg" and self.refreshes_call_graph(by):
                self.values[node, unit] = expected
                self.record_value(node, unit)
                continue
            del self.valid_results[node, unit]
            if results.mark_stale(node, unit, Cause.READS_BROKEN, by) and not result.invalid_reason:
                step = self.recorder.step_count
                stale_result = StaleResult(step, change, node, unit, deepcopy(cached), expected)
                self.history.lies.append(stale_result)
                emit(Event(Kind.STALE, Cause.BROKEN, node, change.unit, by, of=unit))

    def refreshes_call_graph(self, node: Node) -> bool:
        """CGPassManager::RefreshCallGraph runs after the function passes in that manager."""
        while node.parent and node.manages != "function":
            node = node.parent
        return self.pipeline.is_legacy and bool(node.parent and node.parent.manages == "cgscc")

    def emit_fault(self, cause: Cause, node: Node, unit: Unit, detail: str) -> FatalFault:
        detail = " ".join(detail.split())
        return self.recorder.emit_fatal_fault(cause, node, unit, node, detail=detail)


def _make_released_value(value: Any) -> Any:
    """Return what remains of `value` after Pass::releaseMemory."""
    return type(value)() if type(value) in (dict, list, set, frozenset, tuple) else None


def _describe_error(error: Exception, body: Body) -> str:
    """Describe `error` and its innermost traceback frame in the file that defines `body`."""
    body_file = getattr(getattr(body, "__code__", None), "co_filename", None)
    text = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    for frame in reversed(extract_tb(error.__traceback__)[1:]):
        if frame.filename == body_file:
            source = f": `{frame.line}`" if frame.line else ""
            return f"{text}, at line {frame.lineno} in {frame.name}{source}"
    return text
