#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

static bool parsePass(StringRef Name, FunctionPassManager &FPM,
                      ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "mul-to-shift")
    FPM.addPass(MulToShiftPass());
  else if (Name == "check-division")
    FPM.addPass(CheckDivisionPass());
  else
    return false;
  return true;
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "lesson", "1",
          [](PassBuilder &PB) { PB.registerPipelineParsingCallback(parsePass); }};
}
