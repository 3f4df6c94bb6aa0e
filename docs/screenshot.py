"""Takes docs/explorer.png from real JupyterLab: python -m docs.screenshot"""

from pathlib import Path
from tempfile import TemporaryDirectory

from tests.browser.explorer_page import DOMTREE, ExplorerPage
from tests.browser.servers import launch_chromium, open_watched_page, start_jupyter

with (
    TemporaryDirectory() as home,
    start_jupyter(home) as server,
    launch_chromium() as browser,
    open_watched_page(browser, width=1140, height=800, device_scale_factor=2) as page,
):
    server.open_notebook(
        page, server.write_notebook('import pmkit; pmkit.explore("scenarios/tour")')
    )
    explorer = ExplorerPage(page.locator(".pmkit-explorer"))
    explorer.press_keys(*["ArrowRight"] * 8)
    explorer.select_pass("cse")
    explorer[f"cse preserves {DOMTREE}"].click()
    explorer.changes.get_by_text("3 builds").wait_for()
    page.mouse.move(0, 0)
    box = explorer.root.locator(".pm-screen").bounding_box()
    margins = {"x": -4, "y": -2, "width": 8, "height": 4}
    clip = {side: box[side] + margin for side, margin in margins.items()}
    page.screenshot(path=Path(__file__).with_name("explorer.png"), clip=clip)
