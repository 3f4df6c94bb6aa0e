"""Programs to run passes on: one with a loop, and random ones that always terminate."""

from pmkit import ir

TRANSFORMS = [
    *(ir.split_edges, ir.merge_blocks, ir.remove_dead_code),
    *(ir.remove_redundancy, ir.hoist, ir.thread_jumps),
]

SUM = """
entry(n, k):
  i = 0; total = 0
  goto head
head:
  more = i < n
  if more then body else done
body:
  step = k * 2
  total = total + step
  i = i + 1
  goto head
done:
  return total
"""

LOOPING = ir.Program(main="entry: x = sum(5, 3); return x", sum=SUM)


def make_random_program(rng):
    """`main` combines the values of `f` for several arguments, to cover many paths."""
    calls = (f"r = f({rng.randint(-2, 3)}, {rng.randint(0, 2)})" for _ in range(4))
    main = "".join(f"{call}; sum = sum * 31; sum = sum + r\n" for call in calls)
    return ir.Program(main=f"entry: {main} return sum", f=_make_function(rng), g=SUM)


def _make_function(rng):
    """Return an arbitrary CFG. A counter limits how often the back edges are taken."""
    size, temporaries = rng.randint(2, 7), []

    def make_operand():
        return rng.choice(["a", "b", "a", "b", "x", "flag", rng.randint(0, 2), *temporaries[-3:]])

    def make_assignment():
        right = rng.choice(
            [
                *(["a * b", "a + 7"] * 2),
                f"{make_operand()} {rng.choice('+-*<')} {make_operand()}",
                f"{make_operand()}",
                f"g(2, {make_operand()})",
            ]
        )
        if rng.random() < 0.4:
            return f"x = {right}" if rng.random() < 0.5 else f"x = x + {make_operand()}"
        temporaries.append(f"t{len(temporaries)}")
        return f"{temporaries[-1]} = {right}"

    lines, latches = ["entry(a, b): x = 1; flag = b; goto b0"], []

    def make_label(index):
        if rng.random() < 0.75:
            return f"b{rng.randint(index + 1, min(index + 2, size))}"
        name, back = f"latch{len(latches)}", rng.randint(0, index)
        latches.append(f"{name}: fuel = fuel + 1; go = fuel < 5; if go then b{back} else b{size}")
        return name

    for index in range(size):
        instructions = [make_assignment() for _ in range(rng.randint(0, 3))]
        if rng.random() < 0.4:
            instructions += [f"flag = {rng.randint(0, 1)}", f"goto {make_label(index)}"]
        else:
            condition = rng.choice(["flag", make_operand()])
            instructions.append(f"if {condition} then {make_label(index)} else {make_label(index)}")
        lines.append(f"b{index}: {'; '.join(instructions)}")
    lines.append(f"b{size}: last = a * b; x = x + last; x = x + {make_operand()}; return x")
    return "\n".join(lines + latches)
