"""`pmkit grade` on submissions and rosters as they really arrive."""

import json
import os
import subprocess
import sys
import unicodedata
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmkit
from pmkit.exercises import load_tasks
from pmkit.exercises.grading.attribution import group_by_student
from pmkit.exercises.grading.roster import Roster, read_roster
from pmkit.exercises.grading.submissions import SubmittedFile


def make_zip(files):
    with ZipFile(stream := BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def summarize_rows(rows):
    return {name: (row["total"], row["status"].partition(":")[0]) for name, row in rows.items()}


def write_roster(*students):
    Path("roster.csv").write_text("\n".join(["student", *students]), encoding="utf-8")
    return "--roster", "roster.csv"


def test_every_submission_gets_a_row(grade, homework):
    right, wrong = homework.right, homework.wrong
    pmkit.loads(right).save("right.json")
    cases = {
        "plain.toml": (right, "1", "graded"),
        "wrong.toml": (wrong, "0", "graded"),
        "UPPER.TOML": (right, "1", "graded"),
        "json.Json": (Path("right.json").read_text(), "1", "graded"),
        "notepad.toml.txt": (right.replace("\n", "\r\n").encode("utf-8-sig"), "1", "graded"),
        "powershell.toml": (right.encode("utf-16"), "1", "graded"),
        "download (1).toml": (right, "1", "graded"),
        "deep/hw/1/answer.toml": (right, "1", "graded"),
        "zipped.zip": (make_zip({"a.toml": right, "__MACOSX/._a.toml": b"\0"}), "1", "graded"),
        "answers.toml": ("count = 3", "1", "graded"),
        "empty.toml": ("", "0", "unreadable"),
        "syntax.toml": ("pipeline = [", "0", "unreadable"),
        "binary.json": (b"\xff\xfe\xfd", "0", "unreadable"),
        "report.pdf": (b"%PDF", "0", "unreadable"),
        "script.py": ("open('ran', 'w')", "0", "unreadable"),
        "bare": (right, "0", "unreadable"),
        "cut.zip": (make_zip({"a.toml": right})[:40], "0", "unreadable"),
        "page.ipynb": ("<!doctype html>", "0", "unreadable"),
        "truncated.ipynb": ('{"cells": [', "0", "unreadable"),
        "odd.ipynb": ('{"cells": 3}', "0", "unreadable"),
    }
    files = {name: content for name, (content, *_) in cases.items()}
    files |= {".DS_Store": "x", "deep/.ipynb_checkpoints/a.toml": wrong, "deep/README.md": "Hi"}
    Path("in/nothing").mkdir(parents=True)
    rows = grade(files, *write_roster("absent", "plain"))
    expected = {
        name.split("/")[0].split(".")[0].split(" ")[0]: (total, status)
        for name, (_, total, status) in cases.items()
    }
    expected |= dict.fromkeys(["absent", "nothing"], ("0", "missing"))
    assert summarize_rows(rows) == expected
    assert [*rows["plain"].items()] == [
        *[("student", "plain"), ("keep_tree", "1"), ("count", "0")],
        *[("total", "1"), ("status", "graded"), ("notes", "")],
    ]
    assert rows["wrong"]["notes"] == "not on the roster"
    assert rows["syntax"]["status"].startswith("unreadable: syntax.toml:1:13: not valid TOML")
    assert rows["empty"]["status"] == "unreadable: empty.toml: it is empty"
    assert {page.stem for page in Path("grades-feedback").glob("*.html")} == {*expected}
    assert not Path("ran").exists()


def test_duplicates_are_scored_only_where_they_agree(grade, homework):
    right, wrong = homework.right, homework.wrong
    rows = grade(
        {"a.toml": right, "A (1).toml": wrong, "b.toml": right, "b/keep_tree.toml": right}
        | {"c/keep_tree.toml": right, "c/copy.toml": right, "c/answers.json": '{"count": 3}'}
    )
    assert summarize_rows(rows) == {
        "A": ("0", "duplicate"),
        "b": ("1", "duplicate"),
        "c": ("2", "graded"),
    }
    assert rows["A"]["keep_tree"] == ""
    assert rows["A"]["notes"] == "keep_tree is answered in A (1).toml and a.toml"


@pytest.mark.parametrize(
    "pattern",
    [
        "{login}.toml",
        "Homework 1/{login}/answer.toml",
        "section {id}x/{login}.toml",
        "Homework\\{login}.toml",
        "{first} {last}_{id}0_assignsubmission_file_/answer.toml",
        "{first} {last}_{id}0_assignsubmission_file_answer.toml",
        "{canvas}_LATE_{id}_991_answer-1.toml",
        "someoneelse{login}_{id}_991_answer.toml",
        "Homework_1_{login}_attempt_2026-11-02-10-15-00_answer.toml",
        "{id}0-77 - {first} {last} - Nov 2, 2026 1015 AM/answer.toml",
    ],
)
def test_zip_files_from_an_lms(grade, homework, pattern):
    Path("roster.csv").write_text(
        "Student;First name;Last name;ID\ns1;Érste;Von Test;71\ns2;Second;Test;72\ns3;;;73",
        encoding="cp1252",
    )
    first = {"login": "s1", "first": "Érste", "last": "Von Test", "canvas": "vontesterste"}
    second = {"login": "S2", "first": "Second", "last": "Test", "canvas": "testsecond"}
    files = {pattern.format(**first, id=71): homework.right}
    files |= {pattern.format(**second, id=72): homework.wrong}
    Path("all.ZIP").write_bytes(make_zip(files))
    rows = grade({}, "--roster", "roster.csv", source="all.ZIP")
    expected = {"s1": ("1", "graded"), "s2": ("0", "graded"), "s3": ("0", "missing")}
    assert summarize_rows(rows) == expected
    assert sorted(summarize_rows(grade({}, source="all.ZIP")).values()) == [
        ("0", "graded"),
        ("1", "graded"),
    ]


def test_a_lone_directory_is_a_student_unless_its_answers_conflict(grade, homework):
    rows = grade({"ada/a.toml": homework.right, "ada/b.toml": "count = 3", "ada/README": "Hi"})
    assert summarize_rows(rows) == {"ada": ("2", "graded")}
    assert [*grade({"ada/c.toml": homework.right})] == ["README", "a", "b", "c"]


def test_students_with_one_name_stay_apart(grade, homework):
    files = {f"Same Name_{n}_assignsubmission_file/a.toml": homework.right for n in (1, 2)}
    assert [*grade(files)] == ["Same Name 1", "Same Name 2"]


def test_a_link_to_another_students_file_is_not_followed(grade, homework):
    grade({"a.toml": homework.right})
    Path("in/b.toml").symlink_to("a.toml")
    assert "it is a link" in grade({})["b"]["status"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "student\r\nZoë\r\n007\r\n",
        'id,Student ,note\r\n1,"Zoë",x\r\n,,\r\n2, 007 ,"a,b"\r\n',
        "sep=;\r\nCompilers;;\r\n\r\nSTUDENT;group;\r\nZoë;1,5;\r\n007;2;\r\n",
        "student\tgroup\rZoë\ta\r007\tb\rZoë\ta",
    ],
)
def test_rosters_as_excel_saves_them(tmp_path, text, encoding):
    (path := tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    roster = read_roster(path)
    assert [*roster.students] == ["Zoë", "007"]
    assert roster.find_student([unicodedata.normalize("NFD", "zoë")]) == "Zoë"
    assert roster.find_student(["7"]) == "007"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("roster.csv", b"name\nx", "roster.csv: not valid CSV: no row has a cell `student`"),
        ("roster.csv", b"student,id\n,3", "roster.csv:2: the `student` cell is empty"),
        ("roster.csv", make_zip({"xl/workbook.xml": ""}), "roster.csv: it is not text"),
        ("hw.py", b"\n1 / 0", "hw.py:2: ZeroDivisionError"),
        ("hw.py", b"x = (", "hw.py: SyntaxError: '(' was never closed (hw.py, line 1)"),
        ("hw.py", b"x = 1", "no top-level variable"),
        ("in", b"PK", "grades.csv: it exists, and is not output of pmkit grade"),
    ],
)
def test_the_teachers_errors(homework, command, name, content, expected):
    write_roster("a")
    Path("in").touch()
    Path("grades.csv").write_text("mine")
    Path(name).write_bytes(content)
    status, _, errors = command("grade", "hw.py", "in", "--roster=roster.csv", "-o", "grades.csv")
    assert status == 2
    assert expected in errors
    assert Path("grades.csv").read_text() == "mine"


@pytest.mark.parametrize("name", ["grades.csv", "grades-feedback/a.html"])
def test_edited_output_is_kept(grade, homework, command, name):
    grade({"a.toml": homework.right})
    Path(name).write_text(edited := Path(name).read_text() + "Well done")
    status, _, errors = command("grade", "hw.py", "in", "-o", "grades.csv")
    assert (status, Path(name).read_text()) == (2, edited)
    assert "it was edited" in errors
    assert grade({}, "--force")["a"]["total"] == "1"


def test_output_among_the_submissions_is_not_a_submission(homework):
    Path("a.toml").write_text(homework.right)
    write_roster("a")
    for _ in range(2):
        assert [*pmkit.grade("hw.py", ".", "grades.csv", roster="roster.csv")] == ["a"]


def test_names_stay_text(grade, homework):
    names = ["=1+1", "@x", "-2", "+3", "a;=4", "<b>", "CON", "b\n=5"]
    rows = grade({f"{name}.toml": "?" for name in names})
    assert {*rows} == {"'=1+1", "'@x", "'-2", "'+3", "a;'=4", "<b>", "CON", "b =5"}
    assert "<b>" not in Path("grades-feedback/_b_.html").read_text()
    assert Path("grades-feedback/_CON.html").exists()


def test_feedback_gives_the_reason_and_no_hint(grade, homework):
    grade({"a.toml": homework.wrong})
    page = Path("grades-feedback/a.html").read_text()
    assert "0 / 2" in page
    assert "has been wrong since" in page
    assert "secret" not in page


@pytest.mark.parametrize("text", ['count = "3"', "```toml\ncount = 3\n```", '{"count": "3"}'])
def test_a_quoted_or_fenced_answer_is_scored(grade, text):
    assert grade({"a.toml": text})["a"]["count"] == "1"


def test_feedback_quotes_a_prediction(grade):
    grade({"a.toml": "count = 41"})
    assert "Your answer in a.toml: <code>41</code>" in Path("grades-feedback/a.html").read_text()


def test_a_goal_that_raises_affects_one_row(grade, homework):
    with Path("hw.py").open("a") as stream:
        stream.write("count.question = None")
    rows = grade({"a.toml": "count = 3", "b.toml": homework.right})
    assert summarize_rows(rows) == {"a": ("0", "unreadable"), "b": ("1", "graded")}


def test_each_student_is_graded_on_their_own_variant(grade):
    with Path("hw.py").open("a") as stream:
        stream.write(
            "@pmkit.exercises.Variants\ndef varied(random):\n"
            "    pipeline = start\n"
            "    for index in range(random.randrange(30)):\n"
            "        pipeline = pipeline.add(f'p{index}', requires=['domtree'])\n"
            "    return Prediction(pipeline, times_built('domtree'))"
        )
    answers = {name: load_tasks("hw.py", name).varied.solution for name in ("a", "b")}
    assert answers["a"] != answers["b"]
    rows = grade({f"{name}.json": json.dumps({"varied": answers["a"]}) for name in answers})
    assert summarize_rows(rows) == {"a": ("1", "graded"), "b": ("0", "graded")}


def test_the_report_prints_in_a_windows_code_page(homework):
    write_roster("学生")
    Path("a.toml").write_text(homework.right)
    arguments = ["grade", "hw.py", "a.toml", "--roster=roster.csv", "-o", "grades.csv"]
    environment = os.environ | {"PYTHONIOENCODING": "cp437"}
    output = subprocess.check_output([sys.executable, "-m", "pmkit", *arguments], env=environment)
    assert output.decode().replace("学生", "").isascii()
    assert "学生: missing" in output.decode()


@settings(max_examples=60)
@given(
    st.sets(
        st.lists(st.sampled_from(["a", "B", "b.toml", "c_1_2_a.json", "x"]), min_size=1).map(tuple)
    ),
    st.sets(st.sampled_from(["a", "b", "c", "d"])),
)
def test_every_file_belongs_to_exactly_one_row(paths, students):
    files = [SubmittedFile((*path[:-1], path[-1] + ".txt"), BytesIO) for path in sorted(paths)]
    groups = group_by_student(files, Roster({student: [] for student in students}), bool(paths))
    assert groups.keys() >= students
    assert sorted(file.parts for group in groups.values() for file in group) == sorted(
        file.parts for file in files
    )
