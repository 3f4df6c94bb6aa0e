"""Stored edits, with a mock of the kernel's requests and of the notebook's cell metadata."""

import json
import random
from contextlib import contextmanager
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit_widgets import Paste, Workbench, storage
from pmkit_widgets.versions import Origin, Version, deserialize_version, serialize_version
from tests.random_pipelines import make_random_new_pipeline, make_random_pipeline

TOUR = pmkit.load("scenarios/tour")
TOGGLE = "toggle", "simplify-cfg", "preserves", "domtree"
EDITED = TOUR.toggle(*TOGGLE[1:])


class Notebook:
    def __init__(self):
        self.metadata, self.request, self.callbacks, self.request_ids = {}, None, [], count()

    @contextmanager
    def run_cell(self, cell_id="a"):
        metadata = {"cellId": cell_id, "pmkit": self.metadata.get(cell_id)}
        self.request = {"header": {"msg_id": str(next(self.request_ids))}, "metadata": metadata}
        yield
        while self.callbacks:
            self.callbacks.pop(0)()
        self.request = None

    def open_workbench(self, source=TOUR):
        with self.run_cell():
            return Workbench(source)

    def save_and_restart(self, *workbenches):
        for text in filter(None, (bench._stored for bench in workbenches)):
            message = json.loads(text)
            self.metadata[message["cell_id"]] = message["metadata"]
        storage._cells.clear()


@pytest.fixture
def notebook(monkeypatch):
    mock = Notebook()
    monkeypatch.setattr(storage, "_cells", {})
    monkeypatch.setattr(storage, "get_execute_request", lambda: mock.request)
    monkeypatch.setattr(storage, "call_after_cell", mock.callbacks.append)
    return mock


def test_edits_are_restored_after_the_cell_and_can_be_undone(notebook):
    (bench := notebook.open_workbench()).try_edit(*TOGGLE)
    notebook.save_and_restart(bench)
    with notebook.run_cell():
        bench = Workbench(TOUR)
        assert bench.pipeline == TOUR  # The rest of the cell sees its own pipeline.
    assert bench.pipeline == EDITED and bench._storage["restored"]
    bench.undo()
    assert json.loads(bench._stored)["metadata"] is None


def test_format_version_1_opens(notebook, data):
    notebook.metadata["a"] = json.loads((data / "stored-edits-1.json").read_bytes())
    assert notebook.open_workbench().pipeline == EDITED


def test_the_kernels_copy_wins_over_older_metadata(notebook):
    (bench := notebook.open_workbench()).try_edit(*TOGGLE)
    notebook.metadata["a"] = json.loads(bench._stored)["metadata"]
    bench.try_edit("remove", "sink")
    assert notebook.open_workbench().pipeline == EDITED.remove("sink")


def test_each_workbench_of_a_cell_has_its_own_edits(notebook):
    with notebook.run_cell():
        benches = [Workbench(TOUR) for _ in range(3)]
    benches[2].try_edit("remove", "sink")
    benches[1].try_edit(*TOGGLE)
    notebook.save_and_restart(*benches)
    with notebook.run_cell():
        benches = [Workbench(TOUR) for _ in range(3)]
    assert [bench.pipeline for bench in benches] == [TOUR, EDITED, TOUR.remove("sink")]
    assert not any(bench._storage["offers"] for bench in benches)


def test_a_pipeline_that_a_later_cell_sets_is_the_base(notebook):
    def run_all():
        bench = notebook.open_workbench("scenarios/verify-skipped")
        with notebook.run_cell("b"):
            bench.pipeline = TOUR
        return bench

    (bench := run_all()).try_edit(*TOGGLE)
    notebook.save_and_restart(bench)
    bench = run_all()
    assert bench.pipeline == EDITED and not bench._storage["offers"]


def test_an_offer_outlasts_other_edits_until_it_is_discarded(notebook):
    (bench := notebook.open_workbench()).try_edit(*TOGGLE)
    (bench := notebook.open_workbench(TOUR.add("new"))).try_edit("remove", "sink")
    notebook.save_and_restart(bench)
    assert notebook.open_workbench().pipeline == EDITED
    bench = notebook.open_workbench(TOUR.add("new"))
    [offer] = bench._storage["offers"]
    bench._binding.discard_offer(offer["id"])
    assert notebook.open_workbench().pipeline == TOUR


def test_python_bodies_come_from_the_cell(notebook):
    def create_pipeline():
        return pmkit.load("scenarios/false-preserve").add("mine", body=lambda f, am: False)

    (bench := notebook.open_workbench(create_pipeline())).try_edit("move", "mine", 0)
    notebook.save_and_restart(bench)
    pipeline = create_pipeline()
    assert notebook.open_workbench(pipeline).pipeline == pipeline.move("mine", 0)


@pytest.mark.parametrize("metadata", [{"version": 2}, "text", {"version": 1, "edits": {"a": 1}}])
def test_unreadable_metadata_is_kept(notebook, metadata):
    notebook.metadata["a"] = metadata
    (bench := notebook.open_workbench()).try_edit(*TOGGLE)
    assert "cannot read" in bench._storage["warning"] and not bench._stored


@pytest.mark.parametrize(
    "damage", [{"pipeline": "{"}, {"pipeline": 3}, {"upload": {"gzip": "AAAA", "pipeline": None}}]
)
def test_a_damaged_record_is_reported(notebook, damage):
    (bench := notebook.open_workbench()).try_edit(*TOGGLE)
    notebook.save_and_restart(bench)
    [record] = notebook.metadata["a"]["edits"].values()
    record |= damage
    bench = notebook.open_workbench()
    assert bench.pipeline == TOUR and "could not be restored" in bench._storage["warning"]


def test_a_log_that_is_too_large_to_store_says_so(notebook, data, monkeypatch):
    monkeypatch.setattr(storage, "MAX_STORED_BYTES", 500)
    bench = notebook.open_workbench()
    Paste(bench)._open_bytes((data / "logs/executions.clean.txt").read_bytes(), "big.log")
    assert bench.trace.from_log and "too large to store" in bench._storage["warning"]


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([make_random_pipeline, make_random_new_pipeline]))
def test_any_pipeline_survives_key_sorting(seed, generate):
    pipeline = generate(seed)
    names = random.Random(seed).sample([*pipeline.functions], len(pipeline.functions))
    pipeline = pipeline.replace(functions={name: pipeline.functions[name] for name in names})
    base = Version(Origin(TOUR.run(), "tour"), TOUR)
    text = json.dumps(serialize_version(base._replace(pipeline=pipeline), base), sort_keys=True)
    assert deserialize_version(json.loads(text), base).pipeline == pipeline
