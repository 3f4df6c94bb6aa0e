"""The order in which LLVM's two call graphs visit their SCCs."""

from collections.abc import Hashable, Iterable, Iterator, Mapping

from pmkit.model.program import INDIRECT, Function, Unit

# CallGraph's ExternalCallingNode and CallsExternalNode.
_CALLERS, _CALLEES = 0, 1


def iter_sccs[T: Hashable](
    edges: Mapping[T, Iterable[T]], root: T, by_finish_time: bool = False
) -> Iterator[list[T]]:
    """Yield Tarjan's SCCs, callees first, with the members in the order that they are popped.

    A node is pushed when it is discovered or, with `by_finish_time`, when it is finished.
    networkx returns them as sets, and that order is part of what LLVM does.
    """
    preorder_index = {root: 0}
    lowlink = {root: 0}  # Only of nodes that are still on the stack.
    finished: dict[T, int] = {}
    stack, path = [root], [(root, iter(edges[root]))]
    while path:
        node, successors = path[-1]
        for successor in successors:
            if successor not in preorder_index:
                preorder_index[successor] = lowlink[successor] = len(preorder_index)
                stack.append(successor)
                path.append((successor, iter(edges[successor])))
                break
            if successor in lowlink:
                lowlink[node] = min(lowlink[node], lowlink[successor])
        else:
            path.pop()
            finished[node] = len(finished)
            if lowlink[node] < preorder_index[node]:
                caller = path[-1][0]
                lowlink[caller] = min(lowlink[caller], lowlink[node])
                continue
            members: list[T] = []
            while node in lowlink:
                members.append(stack.pop())
                del lowlink[members[-1]]
            if by_finish_time:
                members.sort(key=finished.__getitem__, reverse=True)
            yield members


def iter_legacy_sccs(functions: Mapping[str, Function]) -> Iterator[tuple[Unit, list[Function]]]:
    """Yield the SCCs of the legacy CallGraph bottom-up, each with its functions."""
    address_taken = {n for f in functions.values() for n in f.references if n not in f.callbacks}
    address_taken |= {n for n, f in functions.items() if f.escapes or f.address_taken}
    visible = [n for n, f in functions.items() if not f.internal or n in address_taken]
    edges: dict[str | int, Iterable[str | int]] = {_CALLERS: visible, _CALLEES: ()}
    for name, function in functions.items():
        calls = [INDIRECT] if function.declaration and not function.nocallback else function.calls
        edges[name] = [_CALLEES if callee == INDIRECT else callee for callee in calls]
    external_names = {_CALLERS: "<callers outside>", _CALLEES: "<callees outside>"}
    for members in iter_sccs(edges, _CALLERS):
        names = [external_names[node] if isinstance(node, int) else node for node in members]
        yield _make_scc_unit(names), [functions[n] for n in members if isinstance(n, str)]


def iter_lazy_sccs(functions: Mapping[str, Function]) -> Iterator[tuple[Unit, list[str]]]:
    """Yield the SCCs of the LazyCallGraph in postorder, RefSCC by RefSCC."""
    defined = {name: function for name, function in functions.items() if not function.declaration}
    entries = [name for name, function in defined.items() if not function.internal]
    entries += list_escaping(defined.values())
    # A transform can turn any code into a call to a library function.
    library = tuple(name for name, function in defined.items() if function.library)
    references = {name: f.direct_calls + f.references + library for name, f in defined.items()}
    for ref_scc in _list_sccs(entries, references):
        for members in _list_sccs(ref_scc, {name: defined[name].direct_calls for name in ref_scc}):
            yield _make_scc_unit(members), members


def list_escaping(functions: Iterable[Function]) -> list[str]:
    """List the functions that global variables reference, in LazyCallGraph's visit order."""
    return [f.name for f in sorted(functions, key=lambda f: f.escape_order) if f.escapes]


def _make_scc_unit(names: list[str]) -> Unit:
    return Unit("cgscc", f"({', '.join(names)})")


def _list_sccs(roots: list[str], edges: Mapping[str, Iterable[str]]) -> list[list[str]]:
    subgraph = {name: [t for t in targets if t in edges] for name, targets in edges.items()}
    return list(iter_sccs({"": roots, **subgraph}, "", by_finish_time=True))[:-1]
