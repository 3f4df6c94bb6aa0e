"""The new pass manager of LLVM 22 (PassManager.h). Read `runner`, then `analysis_manager`."""
