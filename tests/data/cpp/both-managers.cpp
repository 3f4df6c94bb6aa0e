// A pass and an analysis for each Pass Manager. It compiles against LLVM 22.
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/PassManager.h"
#include "llvm/InitializePasses.h"
#include "llvm/Pass.h"

#define DEBUG_TYPE "peel"

using namespace llvm;

namespace llvm {
void initializePeelLegacyPass(PassRegistry &);
void initializeTripCountsPass(PassRegistry &);
} // namespace llvm

namespace {
struct TripCounts : FunctionPass {
  static char ID;
  TripCounts() : FunctionPass(ID) {}
  bool runOnFunction(Function &) override { return false; }
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequiredTransitive<LoopInfoWrapperPass>().setPreservesAll();
  }
};

struct PeelLegacy : FunctionPass {
  static char ID;
  PeelLegacy() : FunctionPass(ID) {}
  StringRef getPassName() const override { return "Peel " "loops"; }
  bool runOnFunction(Function &F) override;
  void getAnalysisUsage(AnalysisUsage &AU) const override {
    // AU.setPreservesAll();
    AU.addRequired<TripCounts>();
    AU.addPreserved<TripCounts>();
  }
};

struct PeelPass : PassInfoMixin<PeelPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM);
};
} // namespace

char TripCounts::ID = 0;
char PeelLegacy::ID = 0;

INITIALIZE_PASS_BEGIN(TripCounts, "trip-counts", "Trip counts", false, true)
INITIALIZE_PASS_DEPENDENCY(LoopInfoWrapperPass)
INITIALIZE_PASS_END(TripCounts, "trip-counts", "Trip counts", false, true)
INITIALIZE_PASS(PeelLegacy, DEBUG_TYPE, "Peel", false, false)

bool PeelLegacy::runOnFunction(Function &F) {
  if (skipFunction(F))
    return false;
  getAnalysis<TripCounts>();
  return getAnalysis<PostDominatorTreeWrapperPass>().getPostDomTree().root_size() > 1;
}

PreservedAnalyses PeelPass::run(Function &F, FunctionAnalysisManager &AM) {
  auto &LI = AM.getResult<LoopAnalysis>(F);
  if (LI.empty() || !AM.getCachedResult<ScalarEvolutionAnalysis>(F))
    return PreservedAnalyses::all();
  PreservedAnalyses PA;
  PA.preserve<LoopAnalysis>();
  PA.preserve<ScalarEvolutionAnalysis>();
  return PA;
}
