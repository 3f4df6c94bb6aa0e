// The library that `pmkit record` loads into opt or llc. It only observes them.
//
// It is compiled with -fno-access-control, as it reads private members of LLVM's classes. The
// environment gives it a directory, the chosen functions and the pass manager to observe.

#include "legacy_manager.h"
#include "new_manager.h"
#include "llvm/Plugins/PassPlugin.h"

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  if (llvm::StringRef(getenv("PMKIT_RECORD_MANAGER")) == "legacy") {
    pmkit::legacy_manager::installHooks();
    return {LLVM_PLUGIN_API_VERSION, "pmkit", "1"};
  }
  pmkit::new_manager::interceptPassBuilder();
  return {LLVM_PLUGIN_API_VERSION, "pmkit", "1", pmkit::new_manager::registerCallbacks};
}
