"""The Python side of the playground: links, stored records and the messages to the page."""

import json
import random
import zlib
from base64 import urlsafe_b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit_widgets.links import MAX_LINK_BYTES, MAX_LINK_LENGTH, decode_link, encode_link
from pmkit_widgets.playground import Session
from tests import awkward

TOUR = pmkit.load("scenarios/tour")
LIBRARY = {"own.toml": awkward.PIPELINE.to_toml().encode()}


class Page:
    """Exchanges messages with a session, as the page does."""

    def __init__(self):
        self.messages, self.work = [], None
        self.session = Session(self._receive, dict.fromkeys(LIBRARY, "Own."), LIBRARY.get)
        self.explorer = self.session.explorer
        self.send(type="start", state=self.session.get_state())

    def _receive(self, text):
        self.messages.append(json.loads(text))
        self.work = self.messages[-1].get("work", self.work)

    def send(self, **message):
        self.messages.clear()
        self.session.receive_message(json.dumps(message))

    def ask(self, model, method, *arguments):
        self.send(type="request", model=model, content={"id": 1, "ask": method, "args": arguments})
        return self.messages[0]["content"]

    def toggle(self, key, analysis="domtree"):
        assert self.ask("workbench", "edit", "toggle", key, "preserves", analysis)["answer"]

    def upload(self, content):
        encoded = urlsafe_b64encode(content).decode().translate(str.maketrans("-_", "+/"))
        reply = self.ask("dashboard", "call", "Opener", "open_upload", [encoded, "a.log", None])
        assert "error" not in reply

    def open(self, **address):
        self.send(type="open", address=address)
        return self.messages[0]["opened"].get("error")


def open_page(**address):
    page = Page()
    assert page.open(**address) is None
    return page


def test_an_edit_arrives_with_its_scene_and_its_link():
    page = Page()
    assert page.messages == []
    page.send(type="update", state={"step": 30})
    assert (page.messages, page.explorer.step) == ([], 30)
    page.toggle("cse")
    [message] = page.messages
    assert "_scene" in message["state"] and not message["work"]["isNewSource"]


def test_a_link_restores_the_edits_and_what_they_were_made_to():
    page = Page()
    page.toggle("cse")
    restored = open_page(data=page.work["data"]).explorer
    assert restored.pipeline == page.explorer.pipeline != TOUR
    assert restored.notice["lines"] == ["Dominator Tree Construction: 3 builds, was 2"]
    restored.undo()
    assert restored.pipeline == TOUR


@pytest.mark.parametrize("name", ["llvm22/x86_64/O2", "llvm22/opt/default-O2", "own.toml"])
def test_a_link_to_an_unedited_source_needs_no_library(name, monkeypatch):
    page = open_page(open=name)
    monkeypatch.delitem(LIBRARY, "own.toml")
    restored = open_page(data=page.work["data"]).explorer
    assert (restored.title, restored.trace.log()) == (name, page.explorer.trace.log())
    assert restored.trace.from_log == page.explorer.trace.from_log
    assert not restored.notice["undo"]


def test_a_link_outlasts_its_bundled_name():
    page = Page()
    page.toggle("cse")
    link = encode_link(decode_link(page.work["data"]) | {"title": "scenarios/removed"})
    assert open_page(data=link).explorer.pipeline == page.explorer.pipeline


def test_a_version_1_link_opens(data):
    explorer = open_page(data=(data / "link-version-1.txt").read_text().strip()).explorer
    assert explorer.trace.builds["domtree"] == 3


def test_a_record_restores_undo_and_redo():
    page = Page()
    pipelines = [TOUR]
    for key in ("cse", "hoist", "sink"):
        page.toggle(key)
        pipelines.append(page.explorer.pipeline)
    page.ask("workbench", "undo")
    restored = open_page(record=page.work["record"]).explorer
    for move, index in ("redo", 3), ("undo", 2), ("undo", 1), ("undo", 0):
        getattr(restored, move)()
        assert restored.pipeline == pipelines[index]


def test_a_log_too_large_for_a_link_has_a_record(data):
    page, log = Page(), (data / "logs/executions.clean.txt").read_bytes()
    page.upload(log + random.Random(1).randbytes(MAX_LINK_LENGTH).hex("\n", 40).encode())
    assert (page.work["data"], page.work["isNewSource"]) == ("", True)
    restored = open_page(record=page.work["record"]).explorer
    assert restored.trace.from_log and restored.trace.log() == page.explorer.trace.log()


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        (encode_link({"version": 1, "title": "t"})[:-3], "damaged or truncated"),
        ("é%", "damaged or truncated"),
        (encode_link([]), "damaged or truncated"),
        ("A" * (MAX_LINK_LENGTH + 1), "too many characters"),
        (urlsafe_b64encode(zlib.compress(b" " * (MAX_LINK_BYTES + 1))).decode(), "too many bytes"),
        (encode_link({"version": 2}), "later release"),
        (encode_link({"version": 1, "title": "t", "pipeline": "[1]"}), "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_link_changes_nothing(link, expected):
    page = Page()
    page.toggle("cse")
    pipeline = page.explorer.pipeline
    assert expected in page.open(data=link)
    assert page.explorer.pipeline is pipeline


def test_a_link_names_no_file_and_no_code(tmp_path):
    TOUR.save(path := tmp_path / "pipeline.toml")
    assert "unknown pipeline" in Page().open(open=str(path))
    pipeline = json.dumps({"pipeline": ["p"], "passes": {"p": {"body": {"$body": "p:print"}}}})
    link = encode_link({"version": 1, "title": str(path), "opened": False, "pipeline": pipeline})
    assert "Python body" in Page().open(data=link)


JSON_VALUES = st.recursive(
    st.sampled_from([None, True, False, 1, "", "{}", "scenarios/tour"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["gzip", "pipeline"]), inner)
    ),
    max_leaves=3,
)


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(["title", "opened", "upload", "pipeline"]), JSON_VALUES))
def test_any_link_opens_or_gets_a_message(fields):
    page = Page()
    if error := page.open(data=encode_link({"version": 1, **fields})):
        assert "pmkit failed" not in error and page.explorer.pipeline == TOUR
    else:
        assert open_page(data=page.work["data"]).explorer.pipeline == page.explorer.pipeline
