"""A task that differs for each student."""

import unicodedata
from collections.abc import Callable
from random import Random

from pmkit import InputError
from pmkit.exercises.task import Task

MAX_DRAWS = 50


class Variants:
    """Decorates a function that builds a task with the `random.Random` that it is given."""

    def __init__(self, build: Callable[[Random], Task]) -> None:
        self.build = build

    def draw_task(self, seed: str) -> Task:
        """Return the first task of the sequence of `seed` that its constructor accepts."""
        random, last_error = Random(seed), None
        for _ in range(MAX_DRAWS):
            try:
                task = self.build(random)
            except InputError as error:
                last_error = error
                continue
            if not isinstance(task, Task) or task.solution is None:
                raise InputError("a variant must be a task with a solution, to show it is solvable")
            return task
        raise InputError(f"none of {MAX_DRAWS} variants is valid. In the last one, {last_error}")


def normalize_student(name: str) -> str:
    """Ignore case, accents' encoding and separators, in which a roster and a file name differ."""
    text = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(text.replace("_", " ").replace("-", " ").split())
