"""LLVM 22 with assertions in its pass managers, which no distribution packages.

The pass managers' source files are compiled without NDEBUG, and replace their counterparts in a
static link against the installed release build. `.ci/llvm-sources` downloads those files.
"""

import shlex
from functools import cached_property

from pmkit.errors import InputError
from pmkit.llvm.toolchain import Toolchain, get_cache_directory


class AssertionsToolchain(Toolchain):
    has_assertions = True

    def __init__(self, llvm_config="llvm-config-22"):
        super().__init__(llvm_config, 22)
        self.source_directory = get_cache_directory() / f"llvm-{self.version}-sources"
        if not self.source_directory.is_dir():
            raise InputError(f"{self.source_directory} is missing: run `bash .ci/llvm-sources`")

    def compile_pass_managers(self):
        """Compile the files as one translation unit, because parsing the headers dominates."""
        includes = (f'#include "{p.name}"\n' for p in sorted(self.source_directory.glob("*.cpp")))
        unity_source = self.source_directory / "pass-managers.cc"
        if not unity_source.exists():
            unity_source.write_text("".join(includes))
        return self.compile_source(unity_source)

    @cached_property
    def link_arguments(self):
        # The shared library binds its own calls internally, so it would bypass the replacements.
        components = "passes", "irreader", "nativecodegen"
        flags = self.query_config("--link-static", "--ldflags", "--libs", *components)
        libraries = [*shlex.split(flags), "-l:libz.so.1", "-l:libzstd.so.1"]
        return [str(self.compile_pass_managers()), "-fuse-ld=gold", *libraries]
