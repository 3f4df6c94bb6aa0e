"""The bodies of the library transforms. Each assumes that the results it requests are valid."""

from collections import Counter

from pmkit.ir.analyses import get_live_out
from pmkit.ir.api import Requests
from pmkit.model.cfg import OPERATORS, Cfg, Instruction
from pmkit.model.graphs import iter_ancestors


def split_edges(function: Cfg, pm: Requests) -> bool:
    """Split each critical edge, and update the dominator tree if it is available."""
    graph, tree = function.graph, pm.get_analysis_if_available("domtree")
    critical = [(a, b) for a, b in graph.edges if len(graph.succ[a]) > 1 and len(graph.pred[b]) > 1]
    for source, target in critical:
        new_block = function.split_edge(source, target)
        if tree and source in tree:
            tree[new_block] = source
            predecessors = (p for p in graph.pred[target] if p != source and p in tree)
            if all(target in iter_ancestors(tree, other) for other in predecessors):
                tree[target] = new_block
    return bool(critical)


def merge_blocks(function: Cfg, pm: Requests) -> bool:
    """Merge a block with its only successor, if it is that successor's only predecessor."""
    blocks, in_degree, block_count = function.blocks, function.graph.in_degree, len(function.blocks)
    for block in list(blocks):
        while block in blocks and blocks[block][-1].op == "goto":
            (successor,) = function.successors(block)
            if successor == block or in_degree[successor] > 1:
                break
            blocks[block][-1:] = blocks.pop(successor)
    return len(blocks) < block_count


def remove_dead_code(function: Cfg, pm: Requests) -> bool:
    """Remove each pure instruction whose target is not live."""
    live_in, changed = pm.get_analysis("liveness"), False
    for name, block in function.blocks.items():
        live = get_live_out(function, name, live_in)
        for index, instruction in reversed(list(enumerate(block))):
            if instruction.pure and instruction.target not in live:
                del block[index]
                changed = True
            else:
                live.discard(instruction.target)
                live |= instruction.reads
    return changed


def remove_redundancy(function: Cfg, pm: Requests) -> bool:
    """Reuse the value of a dominating instruction whose operands have a single definition."""
    tree, changed = pm.get_analysis("domtree"), False
    def_counts = Counter([*function.parameters, *(i.target for i in function.instructions())])
    for name, block in function.blocks.items():
        constant_variables = {p for p in function.parameters if def_counts[p] == 1}
        available_values: dict[object, str] = {}
        for dominator in reversed(list(iter_ancestors(tree, name))):
            for index, instruction in enumerate(function.blocks[dominator]):
                op, target, args, *_ = instruction
                if dominator == name and (op, args) in available_values:
                    block[index] = Instruction("copy", target, (available_values[op, args],))
                    changed = True
                if target and def_counts[target] == 1:
                    if op in OPERATORS and instruction.reads <= constant_variables:
                        available_values.setdefault((op, args), target)
                    constant_variables.add(target)
    return changed


def hoist_invariants(function: Cfg, pm: Requests) -> bool:
    """Move loop-invariant instructions to the preheader, if the loop has one."""
    loops, live_in = pm.get_analysis("loops"), pm.get_analysis("liveness")
    graph, blocks, changed = function.graph, function.blocks, False
    for header in sorted(loops, key=lambda header: (len(loops[header]), header)):
        predecessors = [block for block in graph.pred[header] if block not in loops[header]]
        if len(predecessors) != 1 or blocks[predecessors[0]][-1].op != "goto":
            continue
        loop_blocks = [block for name, block in blocks.items() if name in loops[header]]
        def_counts = Counter(instruction.target for block in loop_blocks for instruction in block)
        for block in loop_blocks:
            for instruction in [i for i in block if i.pure and i.target not in live_in[header]]:
                is_variant = any(def_counts[variable] for variable in instruction.reads)
                if def_counts[instruction.target] == 1 and not is_variant:
                    block.remove(instruction)
                    blocks[predecessors[0]].insert(-1, instruction)
                    def_counts[instruction.target], changed = 0, True
    return changed


def thread_jumps(function: Cfg, pm: Requests) -> bool:
    """Bypass a block whose branch condition is known, if its definitions are dead."""
    live_in, changed = pm.get_analysis("liveness"), False
    for name, block in function.blocks.items():
        if block[-1].op != "goto":
            continue
        (successor,) = function.successors(name)
        *instructions, branch = function.blocks[successor]
        definitions = [i for i in block if branch.op == "if" and i.target == branch.args[0]]
        if definitions and definitions[-1].op == "copy" and not definitions[-1].reads:
            destination = branch.labels[0] if definitions[-1].args[0] else branch.labels[1]
            live = live_in[destination] | branch.reads
            if all(i.pure and i.target not in live for i in instructions):
                function.redirect(name, successor, destination)
                changed |= destination != successor
    return changed
