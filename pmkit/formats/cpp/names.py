"""The C++ names of passes: LLVM's own classes, and unique identifiers for all others."""

__lazy_modules__ = ["unicodedata"]

import re
import unicodedata
from functools import lru_cache
from itertools import count

from pmkit.model.names import get_classes_by_key, get_llvm_classes
from pmkit.model.passes import Pass
from pmkit.model.pipeline import Pipeline
from pmkit.model.standard import STANDARD

USAGE_METHODS = {
    "requires": "addRequired",
    "transitive": "addRequiredTransitive",
    "uses": "addUsedIfAvailable",
    "preserves": "addPreserved",
    "preserves_cfg": "setPreservesCFG",
    "preserves_all": "setPreservesAll",
}

# The names that exported code uses, and the all-capital forms that C headers define as macros.
_RESERVED = (
    r"(Immutable|Module|CallGraphSCC|Function|Loop|Region|Register|RequireAnalysis)?Pass"
    r"|(Module|CGSCC|(Machine)?Function|Loop)(Pass|Analysis)Manager|(Pass|Analysis)InfoMixin"
    r"|MachineFunction"
    r"|Module|Function|Loop|Region|(Lazy)?CallGraph(SCC)?|StringRef|Analysis(Usage|Key|ID)"
    r"|(Preserved|CFG)Analyses|AllAnalysesOn|(LP|RG)PassManager|LPMUpdater|CGSCCUpdateResult"
    r"|LoopStandardAnalysisResults|Result|Key|Inv|Callee|Extra|\w*ID|IR|A[MU]|P[AM]|[CFLM]PM"
    r"|[A-Z][A-Z0-9]{2,}|(PRI|SCN)[a-zX][A-Z]*\d*"
)


def find_llvm_name(decl: Pass, is_legacy: bool) -> str | None:
    """Return LLVM's class for `decl`, or its ID if the class is private."""
    if is_legacy:
        return get_classes_by_key(True).get(decl.argument)
    if not decl.analysis:
        return None
    if decl.name in get_llvm_classes(False):
        return decl.name
    return get_classes_by_key(False).get(decl.key) if decl.key in STANDARD else None


def get_cpp_name(pipeline: Pipeline, decl: Pass) -> str:
    """Return the class of `decl`, or its ID if the class is private. It is unique in `pipeline`."""
    is_legacy = pipeline.is_legacy
    if llvm_name := find_llvm_name(decl, is_legacy):
        return llvm_name
    decls = {**pipeline.passes, decl.key: decl}
    stems = tuple((key, key if is_legacy else other.name) for key, other in decls.items())
    return _assign_identifiers(stems)[decl.key]


@lru_cache(maxsize=8)
def _assign_identifiers(stems: tuple[tuple[str, str], ...]) -> dict[str, str]:
    taken = {*get_llvm_classes(True), *get_llvm_classes(False)}
    return {key: make_unique_identifier(text, taken) for key, text in stems}


def make_unique_identifier(text: str, taken: set[str]) -> str:
    """Return a class name that is not reserved or `taken`. Add it and its ID to `taken`."""
    words = re.findall(r"[^\W_]+", text.removeprefix("llvm::"))
    stem = unicodedata.normalize("NFKC", "".join(word[0].upper() + word[1:] for word in words))
    stem = "".join(character for character in stem if f"A{character}".isidentifier())
    stem = stem if stem.isidentifier() else f"Pass{stem}"
    stem = stem + "Pass" if re.fullmatch(_RESERVED, stem) else stem
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    name = next(
        n for n in names if not re.fullmatch(_RESERVED, n) and taken.isdisjoint([n, f"{n}ID"])
    )
    taken.update([name, f"{name}ID"])
    return name
