from argparse import Namespace

from pmkit.exercises.grading import grade_class
from pmkit.exercises.grading.gradebook import get_feedback_directory


def write_grades(arguments: Namespace) -> int:
    gradebook = grade_class(
        arguments.assignment,
        arguments.submissions,
        arguments.output,
        roster=arguments.roster,
        execute=arguments.execute,
        force=arguments.force,
    )
    print(gradebook)
    print(f"Wrote {arguments.output}, and feedback to {get_feedback_directory(arguments.output)}")
    return 0
