"""The terms by which search finds a pass. static/search.js matches a query against them."""

import re
from functools import lru_cache

from pmkit.model.names import get_classes_by_key
from pmkit.model.passes import BUILTIN
from pmkit.model.standard import STANDARD

_SUFFIX = re.compile(r"(?<=.)(?:construction|analysis|(?:legacy|wrapper)*pass|wrapperlegacy)$")


@lru_cache(maxsize=4096)
def format_terms(key: str, name: str, argument: str) -> str:
    """Return the pass's own names, then `|`, then its aliases, all separated by spaces."""
    names = [*map(_normalize_term, (key, name, argument))]
    builtins = (table[key] for table in (BUILTIN, STANDARD) if key in table)
    other_names = [
        get_classes_by_key(is_legacy=True).get(key, ""),
        *(decl.name for decl in builtins),
    ]
    aliases = [_normalize_term(text) for text in other_names]
    stems = [_SUFFIX.sub("", term) for term in names + aliases if term]
    aliases += [stem + suffix for stem in stems[1:] for suffix in ("", "analysis", "pass")]
    if len(words := re.findall(r"[^\W_]+", name)) > 2:
        aliases.append("".join(word[0] for word in words).lower())
    return " ".join(dict.fromkeys(filter(None, [*names, "|", *aliases])))


def _normalize_term(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower()) or text.strip()
