"""Exercises that the engine checks, so any correct answer passes. See docs/exercises.md."""

from pmkit.exercises.answers import Answer, read_answers
from pmkit.exercises.assignment import Tasks, list_lessons, load_tasks
from pmkit.exercises.exercise import Exercise
from pmkit.exercises.goals import (
    Goal,
    at_most_managers,
    built_at_most,
    freed_right_after,
    gets,
    in_order,
    scheduled_as,
)
from pmkit.exercises.prediction import Prediction
from pmkit.exercises.progress import Progress
from pmkit.exercises.questions import (
    HowMany,
    InWhatOrder,
    OneOf,
    Which,
    ending,
    freed_after,
    handed,
    invalidated_by,
    times_built,
)
from pmkit.exercises.task import Task
from pmkit.exercises.variants import Variants
from pmkit.exercises.verdict import Grades, Objection, Verdict

__all__ = [
    "Answer",
    "Exercise",
    "Goal",
    "Grades",
    "HowMany",
    "InWhatOrder",
    "Objection",
    "OneOf",
    "Prediction",
    "Progress",
    "Task",
    "Tasks",
    "Variants",
    "Verdict",
    "Which",
    "at_most_managers",
    "built_at_most",
    "ending",
    "freed_after",
    "freed_right_after",
    "gets",
    "handed",
    "in_order",
    "invalidated_by",
    "list_lessons",
    "load_tasks",
    "read_answers",
    "scheduled_as",
    "times_built",
]
