"""LLVM's legacy pass manager (LegacyPassManager.cpp). Read `scheduler`, then `runner`."""
