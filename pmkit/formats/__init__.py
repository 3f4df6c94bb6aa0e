"""The text that pmkit writes: pipeline files, LLVM's logs, C++ and Python."""
