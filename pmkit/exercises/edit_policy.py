"""Which edits an exercise allows. Anything that `may` does not name must stay unchanged."""

from collections import Counter
from collections.abc import Iterable, Iterator

from pmkit import Pass, Pipeline, Rules
from pmkit.errors import make_name_error
from pmkit.explain.formatting import join_words
from pmkit.model.passes import REFERENCE_FIELDS
from pmkit.model.validators import validate_names

OPERATIONS = {
    "order": "reorder the passes",
    "add": "add {}",
    "remove": "remove {}",
    "drop": "drop requirements of {}",
    "functions": "change the program",
}


class EditPolicy:
    """An edit is an operation, a rule or a field of a pass. `KEY.edit` restricts it to one pass."""

    def __init__(self, start: Pipeline, may: Iterable[str]) -> None:
        self.start, self.may = start, validate_names(may)
        self.keys_by_edit: dict[str, list[str]] = {}
        for key, _, edit in (name.rpartition(".") for name in self.may):
            if edit not in (valid_edits := [*OPERATIONS, *Pass.VALIDATORS, *Rules.VALIDATORS]):
                raise make_name_error("edit", edit, valid_edits, ("may",))
            self.keys_by_edit.setdefault(edit, []).append(key and start[key].key)

    def allows_edit(self, edit: str, key: str = "") -> bool:
        return bool({"", key} & {*self.keys_by_edit.get(edit, ())})

    def __str__(self) -> str:
        fields: dict[str, list[str]] = {}
        operations = []
        for edit, keys in self.keys_by_edit.items():
            scope = "any pass" if "" in keys else join_words((f"`{key}`" for key in keys), None)
            if edit in Pass.VALIDATORS:
                fields.setdefault(scope, []).append(f"`{edit}`")
            else:
                operations.append(OPERATIONS.get(edit, f"set the rule `{edit}`").format(scope))
        changes = [f"change {join_words(f, None)} of {scope}" for scope, f in fields.items()]
        return f"You may {', and '.join(changes + operations)}."

    def find_violations(self, attempt: Pipeline) -> Iterator[str]:
        start, allows_edit = self.start, self.allows_edit
        old_keys, new_keys = ([decl.key for decl in p.added] for p in (start, attempt))
        for key in Counter(old_keys) - Counter(new_keys):
            if not allows_edit("remove", key):
                subject = "An entry of " * (key in new_keys) + f"`{key}`"
                yield f"{subject} is missing from the pipeline, and its work still has to be done."
        for key in Counter(new_keys) - Counter(old_keys):
            if not allows_edit("add", key):
                yield f"`{key}` was added to the pipeline."
        remaining = iter(new_keys)
        is_ordered = all(key in remaining for key in old_keys if not allows_edit("remove", key))
        if not is_ordered and not allows_edit("order"):
            yield "The order of the passes has changed."
        is_same_program = [*start.functions.values()] == [*attempt.functions.values()]
        if not is_same_program and not allows_edit("functions"):
            yield "The program has changed."
        for field in attempt.rules.get_changes(start.rules):
            if not allows_edit(field):
                yield f"The rule `{field}` has changed."
        for key, decl in attempt.declared.items():
            entries = [entry for entry in attempt.added if entry.key == key]
            if key in start:
                yield from self._find_pass_violations(start.declared[key], decl)
                yield from self._find_entry_violations(start.declared[key], entries)
            elif any(new.deletes for new in (decl, *entries)):
                yield f"`{key}` deletes code that the other passes still have to process."

    def _find_entry_violations(self, decl: Pass, entries: list[Pass]) -> Iterator[str]:
        """Entries can be reordered, so each is compared with the closest unmatched old one."""
        old_entries = [entry for entry in self.start.added if entry.key == decl.key]
        for entry in sorted(entries, key=lambda entry: entry not in old_entries):
            old = min(old_entries, key=lambda it: len(entry.get_changes(it)), default=decl)
            if old_entries:
                old_entries.remove(old)
            yield from self._find_pass_violations(old, entry)

    def _find_pass_violations(self, old: Pass, new: Pass) -> Iterator[str]:
        if old == new:
            return
        dropped = [key for key in old.required if key not in new.required]
        dropped += [key for key in old.uses if key not in new.uses + new.required]
        if dropped and not self.allows_edit("drop", old.key):
            yield f"`{old.key}` no longer requests `{dropped[0]}`, but its code still needs that."
        for field in _list_edited_fields(old, new, self.allows_edit("transitive", old.key)):
            if self.allows_edit(field, old.key):
                continue
            if field == "preserves_all" and new.preserves_all and new.changes:
                yield f"`{old.key}` changes the IR, so it cannot claim to preserve everything."
            else:
                yield f"`{field}` of `{old.key}` must not change in this exercise."


def _list_edited_fields(old: Pass, new: Pass, may_add_transitive: bool) -> list[str]:
    """Compare meanings, since the toggles and `edit` spell the same declaration differently.

    The sets have no order, a transitive requirement may or may not be repeated in `requires`,
    and a dropped requirement or use is judged separately. Toggling `transitive` on and off again
    leaves a plain requirement, so that is part of editing `transitive`.
    """

    def is_edited(field: str) -> bool:
        if field == "requires":
            exempt = new.required if may_add_transitive else new.transitive
            plain = [key for key in new.required if key in old.required or key not in exempt]
            return plain != [key for key in old.required if key in new.required]
        before, after = getattr(old, field), getattr(new, field)
        if field in ("transitive", "uses"):
            before = [key for key in before if key in new.required + new.uses]
        return set(before) != set(after) if field in REFERENCE_FIELDS else True

    return [*filter(is_edited, dict.fromkeys([*new.get_changes(old), "requires"]))]


def iter_trivial_attempts(
    start: Pipeline, described: Iterable[str]
) -> Iterator[tuple[str, Pipeline]]:
    """Yield the edits that must not solve any exercise, each with a description."""

    def edit_all(**fields: object) -> Pipeline:
        passes = {key: decl.replace(**fields) for key, decl in start.passes.items() if decl.changes}
        entries = [
            {"pass": key, **dict(overrides), **(fields if overrides and key in passes else {})}
            for key, overrides in start.entries
        ]
        return start.replace(pipeline=entries, passes={**start.passes, **passes})

    yield "changing nothing", start
    yield "deleting the passes", start.replace(pipeline=[])
    yield "deleting the requirements", edit_all(requires=[], transitive=[], uses=[])
    yield "claiming to preserve everything", edit_all(preserves_all=True)
    yield "listing everything as preserved", edit_all(preserves=[*start.declared])
    yield "listing everything as preserved", edit_all(preserves=[*described])
    yield "denying what the passes do", edit_all(changes=False, breaks=[], peeks=[], keeps=[])
