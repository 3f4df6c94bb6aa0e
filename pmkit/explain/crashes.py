"""Explains a crash that LLVM printed: its meaning, the pass involved, and what to do next."""

import re
from collections.abc import Iterator
from functools import cache

from pmkit import bundled
from pmkit.bundled.crashes import Signature, get_signatures
from pmkit.explain.formatting import Line, join_names, join_words, make_line
from pmkit.model.catalog import find_by_class, get_registry
from pmkit.model.names import get_classes_by_key
from pmkit.model.passes import Pass
from pmkit.trace.crash import Crash
from pmkit.trace.evidence import Evidence

_ORIGINS = {
    "stack dump": "According to the stack dump, {passes} is running{unit}.",
    "backtrace": "The innermost pass in the backtrace is {passes}.",
    "recording": "The recording shows that {passes} is running{unit}.",
    "log": "The last pass that the log starts is {passes}{unit}.",
    "command": "The pass in the command that is not one of LLVM's is {passes}.",
}


def get_signature(crash: Crash) -> Signature:
    """Return the entry for `crash`, narrowed to one cause if LLVM's own passes decide that."""
    signature = get_signatures()[crash.signature]
    if crash.signature == "outer-not-stateless" and crash.analysis == "MemorySSAAnalysis":
        fix = ["Run {P} in a loop-mssa adaptor, and use LoopStandardAnalysisResults::MSSA."]
        return signature._replace(code="wrong-level", causes=(), fixes=[fix])
    rows = find_by_class(crash.analysis) if crash.signature == "not-registered" else []
    kinds = [row.kind for row in rows if row.analysis]
    if kinds and crash.manager_kind and crash.manager_kind not in kinds:
        return _describe_wrong_level(signature, kinds[0], crash.manager_kind)
    if kinds and crash.manager_kind:
        causes = [
            signature.causes[2],
            "On Windows, a plugin has its own copy of the analysis's key.",
        ]
        fix = ["Call every PassBuilder::register...Analyses, and then crossRegisterProxies."]
        return signature._replace(causes=causes, fixes=[fix])
    return signature


def _describe_wrong_level(signature: Signature, kind: str, manager_kind: str) -> Signature:
    meaning = f"{{P}} requests {{A}}, a {kind} analysis, from the {manager_kind} analysis manager."
    manager = "CGSCC" if manager_kind == "cgscc" else manager_kind.title()
    fix = [f"Make {{P}} a {kind} pass."]
    if kind == "module" and manager_kind != "loop":
        code = f"AM.getResult<ModuleAnalysisManager{manager}Proxy>(IR).getCachedResult<{{T}}>(M)"
        fix = [
            "Compute it with require<> before the adaptor, and read it from the cache.",
            f"+ {code}",
        ]
    elif kind == "function" and manager_kind != "loop":
        code = f"AM.getResult<FunctionAnalysisManager{manager}Proxy>(IR).getManager()"
        fix = ["Request it for a function, through the proxy.", f"+ {code}.getResult<{{T}}>(F)"]
    elif kind == "function":
        fix = [
            "In a loop pass, take it from LoopStandardAnalysisResults, or make {P} a function pass."
        ]
    return signature._replace(code="wrong-level", meaning=meaning, causes=(), fixes=[fix])


def list_suspects(crash: Crash) -> tuple[str, ...]:
    """Return the passes that the output names, less LLVM's own if that leaves any."""
    own = tuple(name for name in crash.passes if not _is_builtin(name))
    return own or crash.passes


def _is_identified(crash: Crash) -> bool:
    return len(crash.passes) == 1 and crash.origin != "command"


@cache
def _get_legacy_passes() -> dict[str, Pass]:
    return {decl.name: decl for decl in bundled.palette().values()}


def _is_builtin(name: str) -> bool:
    return name in get_registry() or bool(find_by_class(name))


def format_template(template: str, crash: Crash) -> str:
    """Fill in the placeholders of crashes.toml. A pass is named only if it is identified."""
    is_class = bool(re.fullmatch(r"[\w:-]+", crash.analysis))
    known = _get_legacy_passes().get(crash.analysis) if crash.is_legacy else None
    text = template.format(
        P=f"'{crash.passes[0]}'" if _is_identified(crash) else "the pass",
        A=f"'{crash.analysis}'" if crash.analysis else "the analysis",
        T=get_classes_by_key(is_legacy=True).get(known.key if known else "")
        or (crash.analysis if is_class else "TheAnalysis"),
        argument=crash.passes[0].lower() if crash.passes else "",
    )
    return text[0].upper() + text[1:] if template.startswith(("{P}", "{A}")) else text


def describe_crash(crash: Crash) -> str:
    location = f" at line {crash.line_number:,}" * (crash.line_number > 1)
    if crash.signature == "interrupted":
        return f"LLVM is interrupted{f", in '{crash.passes[0]}'" if crash.passes else ''}."
    if crash.message:
        return f"LLVM aborts{location}: {crash.message.rstrip('.!')}."
    if crash.frame:
        return f"LLVM crashes{location}, in {crash.frame}."
    is_running = len(crash.passes) == 1 and crash.origin in ("stack dump", "backtrace", "recording")
    return f"LLVM crashes{location}{f", in '{crash.passes[0]}'" if is_running else ''}."


def iter_crash_notes(crash: Crash) -> Iterator[Line]:
    signature = get_signature(crash)
    # Without a message, the meaning is taken from the function that crashed.
    is_last_logged = crash.origin == "log" and _is_identified(crash)
    is_inferred = crash.frame or (is_last_logged and "{P}" in signature.meaning)
    evidence = Evidence.INFERRED if is_inferred else Evidence.LOGGED
    yield make_line(format_template(signature.meaning, crash), evidence)
    yield from _describe_passes(crash, signature)
    label = "Usual cause" if len(signature.causes) == 1 else "Possible cause"
    for cause in signature.causes:
        yield Line(f"{label}: {format_template(cause, crash)}", evidence=Evidence.INFERRED)
    yield from _describe_declarations(crash)
    if signature.next:
        yield Line(f"Next: {format_template(signature.next, crash)}")
    is_scheduling = signature.code in ("unable-to-schedule", "transitive-not-preserved")
    if not _is_identified(crash) and crash.origin not in ("log", "recording") and not is_scheduling:
        options = {True: "-debug-pass=Executions", False: "-debug-pass-manager"}
        option = "-debug-pass-manager (legacy manager: -debug-pass=Executions)"
        option = option if crash.is_legacy is None else options[crash.is_legacy]
        if re.search(r"clang[^\s/]*(?:\s|$)", crash.command) and crash.is_legacy is not None:
            option = f"-mllvm {option}" if crash.is_legacy else "-Xclang -fdebug-pass-manager"
        yield Line(f"To find the pass, run it with {option}, and give pmkit all of standard error.")


def _describe_passes(crash: Crash, signature: Signature) -> Iterator[Line]:
    passes, unit = (
        join_words(f"'{p}'" for p in crash.passes),
        f" on {crash.unit}" * bool(crash.unit),
    )
    if len(crash.passes) > 1:
        yield Line(f"The {crash.origin} narrows it down to {passes}{unit}.")
        if (suspects := list_suspects(crash)) != crash.passes:
            yield Line(f"Of these, LLVM does not provide {join_words(f"'{p}'" for p in suspects)}.")
    elif crash.passes and crash.origin != "message":
        is_detector = signature.names_verifier and crash.origin != "command"
        suffix = " It detects the fault, and need not have caused it." * is_detector
        yield Line(_ORIGINS[crash.origin].format(passes=passes, unit=unit) + suffix)
    elif crash.unit:
        yield Line(f"It happens{unit}.")
    elif not crash.passes:
        yield Line("The output names no pass.")


def _describe_declarations(crash: Crash) -> Iterator[Line]:
    """If both passes are LLVM's own, their bundled declarations give the candidates."""
    if crash.signature != "unable-to-schedule" or not crash.passes:
        return
    palette, by_name = bundled.palette(), _get_legacy_passes()
    user, analysis = by_name.get(crash.passes[0]), by_name.get(crash.analysis)
    if user and analysis and analysis.key in user.required:
        later = [palette[key] for key in user.required[user.required.index(analysis.key) + 1 :]]
        if names := join_names(decl for decl in later if decl.kind != "immutable"):
            yield Line(f"In LLVM 22, it requires {names} after that. Check what they preserve.")
