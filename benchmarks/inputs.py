"""Seeded input generators. A new seed gives inputs that the code was not tuned for."""

import random

from pmkit import Pipeline


def generate_identical_functions(count: int) -> dict[str, dict[str, object]]:
    return {f"f{index}": {} for index in range(count)}


def generate_varied_functions(count: int, rng: random.Random) -> dict[str, dict[str, object]]:
    """Functions with loops nested up to depth 3, calls, and 3% optnone."""

    def generate_loops(prefix: str, depth: int) -> list[object]:
        names = [f"{prefix}.{i}" for i in range(rng.choice([0, 0, 1, 1, 2]) if depth else 0)]
        return [{"name": name, "loops": generate_loops(name, depth - 1)} for name in names]

    return {
        f"f{index}": {
            "loops": generate_loops("L", 3),
            "calls": [f"f{rng.randrange(count)}"] * rng.randrange(2),
            "optnone": rng.random() < 0.03,
        }
        for index in range(count)
    }


def generate_small_ir(count: int, rng: random.Random) -> str:
    return "".join(
        f"define i32 @f{index}(i32 %a, i32 %b) {{\n"
        f"  %x = {rng.choice(['add', 'sub', 'xor'])} i32 %a, %b\n"
        f"  %y = mul i32 %x, {rng.randrange(100, 10_000)}\n  ret i32 %y\n}}\n"
        for index in range(count)
    )


def generate_pipeline(count: int, rng: random.Random) -> Pipeline:
    """Function passes that require and preserve random subsets of 12 analyses."""
    analyses = [f"analysis{index}" for index in range(12)]
    passes = {
        f"pass{index}": {"requires": rng.sample(analyses, 2), "preserves": rng.sample(analyses, 8)}
        for index in range(count)
    }
    return Pipeline(list(passes), {**{key: {"analysis": True} for key in analyses}, **passes})
