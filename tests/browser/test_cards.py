"""A student answers tasks by mouse and in code, and the saved notebook has the answers."""

from playwright.sync_api import expect

import pmkit
from tests.browser.servers import run_command
from tests.browser.test_storage import restart_kernel, wait_until_saved

ASSIGNMENT = """
import pmkit
from pmkit.exercises import *

start = pmkit.Pipeline().add("fold", requires=["domtree"])
start = start.add("merge", requires=["domtree"], breaks=["domtree"]).add("sink", requires=["loops"])
count = Prediction(start, times_built("domtree"), hints=["SECRET hint"], because="Thrice.")
freed = Prediction(start, freed_after("sink"))
keep = Exercise(
    start,
    built_at_most("domtree", 2),
    may=["preserves"],
    solution=start.toggle("fold", "preserves", "domtree"),
    because="`fold` <b>keeps</b> it.",
)
assert keep.check(keep.solution)
"""
CELLS = [
    "import pmkit, pmkit_widgets\nfrom pmkit.exercises import *\ntasks = load_tasks('cards.py')",
    "tasks.count",
    "assert not tasks.count.check(7)",
    "tasks.freed",
    "tasks.keep",
    "tasks.keep.check(tasks.keep.start)",
    "trace = tasks.keep.start.run()",
    "Prediction(trace, ending()).check(...)",
    "trace = tasks.keep.start.toggle('merge', 'preserves', 'domtree').run()",
]


def test_answers_survive_saving_and_running_everything_again(notebook_page, jupyter):
    page = notebook_page
    (jupyter.directory / "cards.py").write_text(ASSIGNMENT)
    path = jupyter.directory / jupyter.write_notebook(*CELLS)
    jupyter.open_notebook(page, path.name)
    count, freed, keep, ending = (page.locator(".pmkit-card").nth(index) for index in range(4))

    expect(count.get_by_role("status")).to_contain_text("fewer than 7")
    assert "SECRET" not in page.content()
    count.get_by_role("button", name="Hint").click()
    expect(count).to_contain_text("SECRET hint")
    count.get_by_role("spinbutton").fill("3")
    count.get_by_role("button", name="Check").click()
    for name in ("loops", "domtree", "Check"):
        freed.get_by_role("button", name=name).click()
    ending.get_by_role("button", name="runs well").click()
    keep.get_by_role("button", name="Show the solution").click()
    expect(keep).to_contain_text("fold <b>keeps</b> it.")
    keep.get_by_role("button", name="Edit the pipeline").click()
    keep.get_by_label("fold preserves Dominator Tree Construction").click()
    page.keyboard.press("Control+s")
    wait_until_saved(page, path, '"task/keep"')

    def assert_all_solved():
        for card in (count, freed, keep, ending):
            expect(card.locator(".pm-card-panel [role=status]")).to_contain_text("Right")
        grade = pmkit.grade(jupyter.directory / "cards.py", path)[path.stem]
        assert grade.scores == {"count": 1, "freed": 1, "keep": 1}
        text = path.read_text("utf-8")
        assert "SECRET" not in text and "keeps" not in text

    assert_all_solved()

    # The last cell has replaced `trace` with a run that reads a bad result.
    page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 7")
    run_command(page, "notebook:run-cell")
    expect(page.get_by_text("A later cell has reassigned `trace`")).to_be_visible()
    assert_all_solved()

    restart_kernel(page)
    expect(count).not_to_contain_text("Run the cell to")
    jupyter.wait_until_idle(page)
    run_command(page, "notebook:run-all-cells")
    expect(count).not_to_contain_text("SECRET")
    expect(ending.get_by_role("button", name="runs well")).to_be_enabled()
    run_command(page, "docmanager:save")
    assert_all_solved()


def test_editor_has_only_the_allowed_controls(notebook_page, jupyter):
    page = notebook_page
    cell = "from pmkit.exercises import load_tasks\nload_tasks('lesson02').reorder_passes"
    jupyter.open_notebook(page, jupyter.write_notebook(cell))
    card = page.locator(".pmkit-card")
    card.get_by_role("button", name="Edit the pipeline").click()
    card.get_by_role("button", name="Move up early-cse").click()
    expect(card.locator(".pm-entry").nth(1)).to_contain_text("early-cse")
    card.get_by_role("button", name="Move up instcombine").click()
    expect(card.locator(".pm-card-panel [role=status]")).to_contain_text("Right")
    expect(card.get_by_role("button", name="Remove sroa")).to_have_count(0)
    expect(card.locator(".pm-adding, .pm-details").filter(visible=True)).to_have_count(0)
