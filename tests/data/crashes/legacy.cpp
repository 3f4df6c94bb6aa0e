// A plugin whose passes each break one rule of the legacy pass manager.
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Pass.h"
using namespace llvm;
struct CountEdges : FunctionPass {
  static inline char ID;
  CountEdges() : FunctionPass(ID) {}
  bool runOnFunction(Function &F) override {
    return getAnalysis<DominatorTreeWrapperPass>().getDomTree().getRootNode();
  }
};
static RegisterPass<CountEdges> A("count-edges", "Count Edges");
struct Hidden : FunctionPass {
  static inline char ID;
  Hidden() : FunctionPass(ID) {}
  bool runOnFunction(Function &F) override { return false; }
};
struct UseHidden : FunctionPass {
  static inline char ID;
  UseHidden() : FunctionPass(ID) {}
  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.addRequired<DominatorTreeWrapperPass>();
    AU.addRequired<Hidden>();
  }
  bool runOnFunction(Function &F) override { return false; }
};
static RegisterPass<UseHidden> B("use-hidden", "Use Hidden");
