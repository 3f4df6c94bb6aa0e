"""Decides whether an attempt solves an exercise, without the code of `pmkit.exercises`.

Goals and work are read from the text of LLVM's logs, which other tests compare with real LLVM.
The oracle shares the engine, `pmkit.check`, the catalog, and any goal that is a teacher's function.
"""

import re
from collections import Counter
from itertools import product

import pmkit
from pmkit import InputError, Kind
from pmkit.model.measurements import count_intact_runs, is_llvm_pass

LEGACY_LINE = re.compile(r"(Executing|Freeing) Pass '(.*)' on ([\w ]+?):? '(.*)'\.\.\.")
NEW_LINE = re.compile(r"Running (?:pass|analysis): (.*) on (.*)")
MANAGER_NAMES = {
    "function": r"FunctionPass Manager$",
    "loop": r"Loop Pass Manager$",
    "cgscc": r"Call Graph SCC Pass Manager$",
    "region": r"Region Pass Manager$",
}


def parse_log(trace):
    """Return each (verb, pass name, unit name), with the module's name as `*`."""
    if not trace.pipeline.is_legacy:
        runs = NEW_LINE.findall(trace.log())
        return [("Executing", name, unit.replace("[module]", "*")) for name, unit in runs]
    lines = LEGACY_LINE.findall(trace.log("Executions"))
    return [(verb, name, "*" if kind == "Module" else unit) for verb, name, kind, unit in lines]


def count_runs(trace, key):
    return [line[:2] for line in parse_log(trace)].count(("Executing", trace.pipeline[key].name))


def meets_goal(goal, trace):
    pipeline, log = trace.pipeline, [line[:2] for line in parse_log(trace)]
    match goal.call:
        case "built_at_most", key, limit:
            return count_runs(trace, key) <= limit
        case "in_order", *keys:
            lines = [("Executing", pipeline[key].name) for key in keys]
            return [line for line in dict.fromkeys(log) if line in lines] == lines
        case "scheduled_as", *keys:
            lines = [line.strip() for line in trace.log("Structure").splitlines()[1:]]
            names = [line for line in lines if not re.search(r"Pass Manager$|^Unnamed pass", line)]
            return names == [pipeline[key].name for key in keys]
        case "at_most_managers", kind, limit if pipeline.is_legacy:
            return len(re.findall(f"(?m){MANAGER_NAMES[kind]}", trace.log("Structure"))) <= limit
        case "at_most_managers", kind, limit:
            return len(re.findall(rf"\b{kind}(?:-mssa|<[^>]*>)?\(", pipeline.to_passes())) <= limit
        case "freed_right_after", key, user:
            last_run, last_users = None, set()
            for verb, name in log:
                last_run = name if verb == "Executing" else last_run
                last_users |= (
                    {last_run} if (verb, name) == ("Freeing", pipeline[key].name) else set()
                )
            return pipeline[user].name in last_users
        case "gets", user, key:  # No log shows a request.
            group = pipeline[key].implements or key
            return {(Kind.SHARE, key)} == {
                (event.kind, event.subject.key)
                for event in trace[trace.start :]
                if event.kind in (Kind.SHARE, Kind.MISS) and event.by and event.by.key == user
                if group in (event.subject.key, event.subject.decl.implements)
            }
    return goal.test(trace) is None


def count_visits(trace, decl):
    """Count the functions that `decl` visits, or for a pass that started as one, the loops."""
    functions, visits = trace.pipeline.functions, Counter()
    for verb, name, unit in parse_log(trace):
        if verb == "Executing" and name == trace.pipeline[decl.key].name:
            names = functions if unit == "*" else re.findall(r"[\w.%-]+", unit)
            if decl.kind in ("loop", "region"):
                visits[unit.split()[1].lstrip("%") if unit.startswith("loop %") else unit] += 1
            elif not unit.startswith("loop %"):
                visits.update(n for n in names if n in functions and not functions[n].declaration)
    return visits


def does_same_work(reference, trace):
    """`reference` is the run of the solution, and its passes are those that the start has too."""
    start, solved = reference
    for key, decl in start.declared.items():
        entry_count = [entry.key for entry in start.entries].count(key)
        kinds = [
            {d.kind for d in (*p.added, p[key]) if d.key == key} for p in (start, trace.pipeline)
        ]
        if decl.analysis or not entry_count:
            entry_count = int(kinds[0] != kinds[1] and key in trace.results)
        if entry_count:
            expected, actual = count_visits(solved, decl), count_visits(trace, decl)
            if any(actual[unit] < min(count, entry_count) for unit, count in expected.items()):
                return False
    return not any(decl.deletes for key, decl in trace.pipeline.passes.items() if key not in start)


def list_claims(pipeline, key):
    decls = [d for d in pipeline.added if d.key == key] or [pipeline.declared[key]]
    return {
        other.key
        for decl, other in product(decls, pipeline.declared.values())
        if decl.changes and other.key != key and not other.is_stateless and "proxy" not in other.key
        if decl.preserves_all
        or other.key in decl.preserves
        or (decl.preserves_cfg and other.cfg_only)
    }


def makes_known_claims(start, solved, attempt):
    """The rules of docs/exercises.md, for the claims that no finding refutes."""
    solution, keys = solved.pipeline, [key for key in start.passes if key in attempt]
    given = {key: list_claims(solution, key) - list_claims(start, key) for key in keys}
    described = {other for key in keys for other in given[key] if other in solved.results}
    described |= {other for decl in (*start.passes.values(), *start.added) for other in decl.breaks}
    cfg_keys = {key for key, decl in attempt.declared.items() if decl.cfg_only}
    for key in keys:
        keeps_cfg = described & cfg_keys and not cfg_keys & {*attempt[key].breaks}
        known = (
            list_claims(start, key) | given[key] | described | (cfg_keys if keeps_cfg else set())
        )
        if is_llvm_pass(decl := attempt[key]):
            added = list_claims(attempt, key) - list_claims(start, key) - given[key]
            if not all(count_intact_runs(attempt, decl, other) for other in added):
                return False
        elif not decl.body and list_claims(attempt, key) - known:
            return False
    return True


def returns_same_values(trace):
    def call_function(program, name, arguments):
        try:
            return program.run(name, *arguments)
        except InputError:
            return None

    before, after = trace.ir.before, trace.ir.after
    return all(
        call_function(before, name, arguments) == call_function(after, name, arguments)
        for name in before
        for arguments in product(range(-12, 13), repeat=len(before[name].parameters))
    )


def list_warnings(trace):
    return {(f.code, f.passes) for f in pmkit.check(trace, fixes=False) if f.severity != "note"}


class Oracle:
    def __init__(self, exercise):
        self.start, self.goals = exercise.start, exercise.goals
        self.solved = exercise.solution.run()
        self.warnings = list_warnings(self.solved)

    def find_failure(self, trace):
        """Return the name of the first condition that `trace` fails, or None."""
        conditions = {
            "sound": lambda: not trace.is_faulty and list_warnings(trace) <= self.warnings,
            "claims": lambda: makes_known_claims(self.start, self.solved, trace.pipeline),
            "work": lambda: does_same_work((self.start, self.solved), trace),
            "values": lambda: not trace.ir or returns_same_values(trace),
            "goals": lambda: all(meets_goal(goal, trace) for goal in self.goals),
        }
        return next((name for name, is_met in conditions.items() if not is_met()), None)
