// A plugin whose passes each break one rule of a pass manager.
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
using namespace llvm;
struct Counts : AnalysisInfoMixin<Counts> {
  static inline AnalysisKey Key;
  struct Result {};
  Result run(Function &, FunctionAnalysisManager &) { return {}; }
};
#define PASS(N, ...)                                                                               \
  struct N : PassInfoMixin<N> {                                                                    \
    PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {                              \
      __VA_ARGS__;                                                                                 \
      return PreservedAnalyses::all();                                                             \
    }                                                                                              \
  };
PASS(ReadCounts, AM.getResult<Counts>(F))
PASS(ReadCalls, AM.getResult<ModuleAnalysisManagerFunctionProxy>(F)
                    .getCachedResult<CallGraphAnalysis>(*F.getParent()))
PASS(SplitEntry, F.getEntryBlock().splitBasicBlock(F.getEntryBlock().getTerminator());
     PreservedAnalyses PA; PA.preserveSet<CFGAnalyses>(); return PA)
PASS(AddSlot, IRBuilder<> B(F.getEntryBlock().getTerminator()); B.CreateAlloca(B.getInt32Ty()))
PASS(DropTerminator, F.getEntryBlock().getTerminator()->eraseFromParent();
     return PreservedAnalyses::none())
PASS(ReadNull, *(volatile int *)nullptr = 1)
struct TreeOfModule : PassInfoMixin<TreeOfModule> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    AM.getResult<DominatorTreeAnalysis>(M);
    return PreservedAnalyses::all();
  }
};
struct AddGlobal : PassInfoMixin<AddGlobal> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    auto *T = Type::getInt32Ty(M.getContext());
    new GlobalVariable(M, T, false, GlobalValue::ExternalLinkage, ConstantInt::get(T, 1), "g");
    return PreservedAnalyses::all();
  }
};
struct Hoist : PassInfoMixin<Hoist> {
  PreservedAnalyses run(Loop &, LoopAnalysisManager &, LoopStandardAnalysisResults &,
                        LPMUpdater &) {
    return getLoopPassPreservedAnalyses();
  }
};
#define ADD(S, N)                                                                                  \
  if (Name == S)                                                                                   \
    return PM.addPass(N()), true;
extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "faulty", "1", [](PassBuilder &PB) {
            using E = ArrayRef<PassBuilder::PipelineElement>;
            PB.registerPipelineParsingCallback([](StringRef Name, FunctionPassManager &PM, E) {
              ADD("read-counts", ReadCounts)
              ADD("read-calls", ReadCalls) ADD("split-entry", SplitEntry) ADD("add-slot", AddSlot)
                  ADD("drop-terminator", DropTerminator) ADD("read-null", ReadNull) return false;
            });
            PB.registerPipelineParsingCallback([](StringRef Name, ModulePassManager &PM, E) {
              ADD("tree-of-module", TreeOfModule) ADD("add-global", AddGlobal) return false;
            });
            PB.registerPipelineParsingCallback([](StringRef Name, LoopPassManager &PM, E) {
              ADD("hoist", Hoist) return false;
            });
          }};
}
