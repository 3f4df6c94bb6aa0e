"""The part that runs an installed LLVM."""

import sys

from pmkit.api import confirm
from pmkit.errors import make_name_error
from pmkit.llvm.capture import capture
from pmkit.llvm.confirm import get_release
from pmkit.llvm.toolchain import Toolchain, find_llvm_configs
from pmkit.sources import Source
from pmkit_widgets.scenes import Data
from pmkit_widgets.view import View
from pmkit_widgets.workbench import Workbench


class Installed(View):
    """Confirms the pipeline on an installed LLVM, or captures a back end from it.

    The browser only chooses among `llvm_config` and those on PATH: it can start no other program.
    """

    ASKS = ("build_scene", "confirm_pipeline", "capture_back_end")

    def __init__(self, source: Source | Workbench, llvm_config: str | None = None) -> None:
        super().__init__(source)
        self._explicit = [llvm_config] if llvm_config else []

    def build_scene(self) -> Data:
        names = self._explicit + find_llvm_configs()
        matching = self._explicit + find_llvm_configs(get_release(self.workbench.pipeline))
        best = next(iter(matching + names), None)
        return {"names": names, "best": best, "in_browser": sys.platform == "emscripten"}

    def confirm_pipeline(self, llvm_config: str) -> Data:
        toolchain = Toolchain(self._validate_choice(llvm_config))
        result = confirm(self.workbench.pipeline, toolchain, progress=self.report_progress)
        return {"agrees": result.agrees, "text": repr(result)}

    def capture_back_end(self, llvm_config: str, triple: str, level: int) -> None:
        llvm_config = self._validate_choice(llvm_config)
        pipeline = capture(triple, level, llvm_config, progress=self.report_progress)
        self.workbench.load(pipeline, f"{triple} -O{level}")

    def _validate_choice(self, llvm_config: str) -> str:
        if llvm_config not in (names := self._explicit + find_llvm_configs()):
            raise make_name_error("llvm-config", llvm_config, names)
        return llvm_config
