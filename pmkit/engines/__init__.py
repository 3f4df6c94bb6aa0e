"""The pass managers. They turn a pipeline into a trace, and produce no text or diagrams."""

__lazy_modules__ = ["pmkit.engines.new.runner", "pmkit.engines.new.tree"]

from contextlib import suppress
from itertools import count

from pmkit.engines.legacy.runner import LegacyRunner
from pmkit.engines.legacy.scheduler import Scheduler
from pmkit.engines.new.runner import NewRunner
from pmkit.engines.new.tree import build_schedule
from pmkit.engines.program_state import BodyRunnerFactory, ProgramState
from pmkit.engines.unknown_usage import mark_unknown_usage
from pmkit.errors import InputError
from pmkit.model.pipeline import Pipeline
from pmkit.trace.recorder import FatalFault, Recorder
from pmkit.trace.schedule import Schedule
from pmkit.trace.trace import Trace


def schedule_pipeline(pipeline: Pipeline) -> Schedule:
    pipeline = pipeline.lower_machine_functions()
    if not pipeline.is_legacy:
        return build_schedule(pipeline, count())
    scheduler = Scheduler(pipeline, Recorder())
    with suppress(FatalFault):
        scheduler.schedule_entries()
    return scheduler.schedule


def run_pipeline(pipeline: Pipeline, make_body_runner: BodyRunnerFactory | None) -> Trace:
    """Simulate `pipeline`. `make_body_runner` is None unless a function has code."""
    if not make_body_runner and (keys := [decl.key for decl in pipeline.added if decl.body]):
        raise InputError(f"{keys[0]!r} has a body, but no function has `code` to run it on")
    declared, pipeline = pipeline, pipeline.lower_machine_functions()
    recorder, stopped = Recorder(), True
    program = ProgramState(pipeline, recorder, make_body_runner)
    with suppress(FatalFault):
        if pipeline.is_legacy:
            scheduler = Scheduler(pipeline, recorder)
            schedule = scheduler.schedule
            scheduler.schedule_entries()
            recorder.end_visit()
            LegacyRunner(scheduler, program).run_on_module()
        else:
            runner = NewRunner(pipeline, recorder, program)
            schedule = runner.schedule
            runner.run_on_module()
        stopped = False
    recorder.end_visit()
    trace = Trace(declared, schedule, recorder.visits, stopped)
    trace.ir = program.bodies.history if program.bodies else None
    mark_unknown_usage(trace)
    return trace
