"""Finds an installed LLVM, and builds pmkit's small C++ programs against it."""

import errno
import hashlib
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from pmkit.errors import InputError, check_native_platform
from pmkit.model.rules import RELEASES

SOURCE_DIRECTORY = Path(__file__).parent

type Progress = Callable[[str], object]


def ignore_progress(message: str) -> None:
    pass


def split_options(text: str, option_name: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(str(error).lower(), location=option_name) from None


def get_cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pmkit")


def find_llvm_configs(release: int | None = None) -> list[str]:
    """Return the llvm-config programs on PATH that may match `release`, newest first."""
    names = [f"llvm-config-{number}" for number in ([release] if release else reversed(RELEASES))]
    return [name for name in [*names, "llvm-config"] if shutil.which(name)]


class Toolchain:
    def __init__(self, llvm_config: str | None = None, release: int | None = None) -> None:
        """Use the LLVM that `llvm_config` describes, or else search PATH for `release`."""
        number = release or RELEASES[-1]
        check_native_platform(
            "a real LLVM",
            f"install pmkit and LLVM's development files (on Debian, llvm-{number}-dev)",
        )
        name = llvm_config or next(iter(find_llvm_configs(release)), "")
        if not (path := shutil.which(name)):
            raise InputError(
                f"cannot find {llvm_config or f'llvm-config-{number}'}: install LLVM's "
                f"development files (on Debian, llvm-{number}-dev), or give --llvm-config"
            )
        self.llvm_config = path

    def query_config(self, *options: str) -> str:
        try:
            command = [self.llvm_config, *options]
            return subprocess.check_output(command, stderr=subprocess.PIPE, text=True).strip()
        except (OSError, subprocess.CalledProcessError) as error:
            reason = getattr(error, "stderr", None) or error
            raise InputError(f"{self.llvm_config} {' '.join(options)} fails: {reason}") from None

    @cached_property
    def version(self) -> str:
        version = self.query_config("--version")
        if not version.partition(".")[0].isdecimal():
            raise InputError(f"{self.llvm_config} is not an llvm-config: it gives no LLVM version")
        return version

    @property
    def release(self) -> int:
        return int(self.version.partition(".")[0])

    def find_compiler(self) -> list[str]:
        """Return the C++ compiler command. Raise InputError if it or LLVM's headers are missing."""
        if not Path(headers := self.query_config("--includedir"), "llvm", "Pass.h").exists():
            raise InputError(
                f"LLVM {self.version} has no headers in {headers}: install its development files "
                f"(on Debian, llvm-{self.release}-dev)"
            )
        compiler = shlex.split(os.environ.get("CXX") or "c++")
        if not shutil.which(compiler[0]):
            raise InputError(f"cannot find a C++ compiler, {compiler[0]}: install one, or set CXX")
        return compiler

    def find_tool(self, name: str) -> str:
        """Return the path of this release's `opt`, `llc` or `clang`."""
        candidates = [str(Path(self.query_config("--bindir"), name)), f"{name}-{self.release}"]
        if path := next(filter(None, map(shutil.which, candidates)), None):
            return path
        package = "clang" if name == "clang" else "llvm"
        raise InputError(
            f"cannot find {name} of LLVM {self.version}: install it (on Debian, "
            f"{package}-{self.release})"
        )

    @cached_property
    def has_assertions(self) -> bool:
        return self.query_config("--assertion-mode") == "ON"

    @cached_property
    def compile_command(self) -> list[str]:
        flags = shlex.split(self.query_config("--cxxflags"))
        return [*self.find_compiler(), *flags, "-std=c++17", "-w", "-c"]

    @cached_property
    def library_directory(self) -> Path:
        return Path(self.query_config("--libdir"))

    @cached_property
    def link_arguments(self) -> list[str]:
        flags = shlex.split(self.query_config("--ldflags", "--libs", "--system-libs"))
        return [f"-Wl,-rpath,{self.library_directory}", *flags]

    def build_program(self, source: str, progress: Progress) -> Path:
        """Compile and link `source` from SOURCE_DIRECTORY."""
        object_path = self.compile_source(SOURCE_DIRECTORY / source, progress)
        command = [*self.find_compiler(), str(object_path), *self.link_arguments]
        return self._build_cached(Path(source), command, command, "", ignore_progress)

    def build_library(
        self, path: Path, flags: Sequence[str] = (), progress: Progress = ignore_progress
    ) -> Path:
        """Compile `path` to a plugin. The tool that loads it provides LLVM's symbols."""
        command = [*self.compile_command[:-1], "-fPIC", "-shared", *flags]
        key = (command, _read_with_headers(path))
        return self._build_cached(path, [*command, str(path)], key, ".so", progress)

    def compile_source(self, path: Path, progress: Progress = ignore_progress) -> Path:
        """Return the object file for `path`, which may include the headers beside it."""
        command, texts = self.compile_command, _read_with_headers(path)
        return self._build_cached(path, [*command, str(path)], (command, texts), ".o", progress)

    def _build_cached(
        self, source: Path, command: list[str], key: object, suffix: str, progress: Progress
    ) -> Path:
        """Run `command`, unless the cache has its output for this `key` and this LLVM."""
        # A private fork is rebuilt without changing its version.
        libraries = self.library_directory.glob("libLLVM*")
        mtime = max((path.stat().st_mtime for path in libraries), default=0)
        digest = hashlib.sha256(repr((key, mtime)).encode()).hexdigest()[:16]
        output = get_cache_directory() / f"{source.stem}-{self.version}-{digest}{suffix}"
        if not output.exists():
            progress(f"compiling {source.name} against LLVM {self.version}")
            message = f"{source.name} does not build against LLVM {self.version}"
            _run_compiler(command, output, message)
        return output


def _read_with_headers(path: Path) -> list[bytes]:
    return [file.read_bytes() for file in [path, *sorted(path.parent.glob("*.h"))]]


def _run_compiler(command: list[str], output: Path, failure_message: str) -> None:
    """Write `output` in the cache directory atomically, as other processes may be reading it."""
    temporary = Path(f"{output}.{os.getpid()}")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch()
    except OSError as error:
        message = f"cannot write the cache: {error.strerror}; set XDG_CACHE_HOME to move it"
        raise InputError(message, location=str(output.parent)) from None
    try:
        result = subprocess.run(
            [*command, "-o", temporary], capture_output=True, text=True, errors="replace"
        )
        if (reason := os.strerror(errno.ENOSPC)) in result.stderr:
            raise InputError(f"cannot write the cache or the compiler's temporary files: {reason}")
        if result.returncode:
            errors = "\n".join(line[:300] for line in result.stderr.splitlines()[:20])
            raise InputError(f"{failure_message}:\n{errors}")
        temporary.replace(output)
    finally:
        temporary.unlink(missing_ok=True)
