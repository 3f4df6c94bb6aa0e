"""A page object for the explorer, a set of parts, or a page that `pmkit html` wrote."""

DOMTREE, LOOPS = "Dominator Tree Construction", "Natural Loop Information"
X86 = "pmkit.load('llvm22/x86_64/O2')"


class ExplorerPage:
    def __init__(self, root):
        self.root, self.page = root, root.page
        self.sentence, self.log = root.locator(".pm-sentence"), root.locator(".pm-log code")
        self.headline = root.locator(".pm-card .pm-headline")
        self.counter = root.locator(".pm-counter")
        self.changes = root.locator(".pm-changes .pm-said")
        self.managers, self.analyses = root.locator(".pm-managers"), root.locator(".pm-analyses")
        self.timeline = root.locator(".pm-timeline")
        self.rows = self.managers.locator(".node:not(.heading):visible")
        self.current = self.managers.locator(".node.current")

    def __getitem__(self, name):
        """Return the visible control with this accessible name."""
        return self.root.get_by_label(name, exact=True).filter(visible=True)

    def press_keys(self, *keys):
        self.headline.click()
        for key in keys:
            self.page.keyboard.press(key)

    def select_tab(self, name):
        self.root.get_by_role("tab", name=name).click()

    def select_pass(self, name):
        self.managers.get_by_label(name, exact=True).first.click()

    def find_analysis(self, name):
        return self.analyses.locator(f'.node.result[title="{name}"]')

    def download_file(self, name):
        with self.page.expect_download() as download:
            self[name].click()
        return download.value.path()

    def read_download(self, name):
        return self.download_file(name).read_text(encoding="utf-8")

    def paste_text(self, text):
        if not (box := self["A log or a pipeline file"]).is_visible():
            self["Paste a log or a pipeline file"].click()
        box.fill(text)
        self["Read it"].click()
        return box
