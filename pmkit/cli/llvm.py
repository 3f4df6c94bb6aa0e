"""The commands that need an installed LLVM."""

from argparse import Namespace

from pmkit import bundled, capture, confirm, load, loads
from pmkit.cli.output import print_message, write_output
from pmkit.cli.source import read_argument
from pmkit.formats.pipeline_file import format_pipeline
from pmkit.llvm.confirm import get_release
from pmkit.llvm.toolchain import Toolchain, split_options


def confirm_source(arguments: Namespace) -> int:
    pipeline = load(read_argument(arguments))
    toolchain = Toolchain(arguments.llvm_config, get_release(pipeline))
    print(result := confirm(pipeline, toolchain, arguments.program, print_message))
    return int(not result.agrees or result.outcome.failure is not None)


def capture_back_end(arguments: Namespace) -> int:
    options = split_options(arguments.options, "--options")
    llvm_config, path = arguments.llvm_config, arguments.output
    pipeline = capture(arguments.triple, arguments.level, llvm_config, options, print_message)

    def is_unedited_capture(text: str) -> bool:
        known = [pipeline, *map(bundled.load, bundled.CAPTURED)]
        return (existing := loads(text)) in known and text == format_pipeline(existing, path)

    if path:
        write_output("capture", arguments, format_pipeline(pipeline, path), is_unedited_capture)
    else:
        print(pipeline.to_toml(), end="")
    return 0
