// Passes with known behavior, for the tests of recordings. The fixture `plugin` builds this file.
//
//   needless-none            adds an instruction, leaves the CFG alone, and returns none()
//   needless-none<preserve>  the same, but preserves CFGAnalyses
//   needless-module          needless-none as a module pass; <preserve> adds the proxy too
//   false-claim              splits the entry block, and preserves CFGAnalyses
//   updates-tree             splits it, updates the dominator tree, and preserves that
//   updates-tree<forget>     the same, but returns none()
//   unreported-change        adds an instruction, and returns all()
//   crash, hang              on the function named "last", crash or sleep
//
// In llc, the environment variable TEST_LEGACY_PASS adds false-claim, unreported-change or
// machine-false-claim.

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include <csignal>
#include <unistd.h>

using namespace llvm;

static void addInstruction(Function &F) {
  new AllocaInst(Type::getInt8Ty(F.getContext()), 0, "unused", F.getEntryBlock().begin());
}

static void splitEntry(Function &F, DominatorTree *Tree = nullptr) {
  SplitBlock(&F.getEntryBlock(), F.getEntryBlock().getTerminator()->getIterator(), Tree);
}

struct NeedlessNonePass : PassInfoMixin<NeedlessNonePass> {
  bool PreservesCFG;
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    addInstruction(F);
    return PreservesCFG ? PreservedAnalyses::allInSet<CFGAnalyses>() : PreservedAnalyses::none();
  }
};

struct NeedlessModulePass : PassInfoMixin<NeedlessModulePass> {
  bool PreservesCFG;
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    for (Function &F : M)
      if (!F.isDeclaration())
        addInstruction(F);
    auto PA = PreservedAnalyses::allInSet<CFGAnalyses>();
    PA.preserve<FunctionAnalysisManagerModuleProxy>();
    return PreservesCFG ? PA : PreservedAnalyses::none();
  }
};

struct FalseClaimPass : PassInfoMixin<FalseClaimPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    splitEntry(F);
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  }
};

struct UpdatesTreePass : PassInfoMixin<UpdatesTreePass> {
  bool Forgets;
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    splitEntry(F, &AM.getResult<DominatorTreeAnalysis>(F));
    PreservedAnalyses PA;
    return Forgets ? PA : PA.preserve<DominatorTreeAnalysis>();
  }
};

struct UnreportedChangePass : PassInfoMixin<UnreportedChangePass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    addInstruction(F);
    return PreservedAnalyses::all();
  }
};

struct CrashPass : PassInfoMixin<CrashPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    if (F.getName() == "last")
      raise(SIGSEGV);
    return PreservedAnalyses::all();
  }
};

struct HangPass : PassInfoMixin<HangPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    if (F.getName() == "last") {
      (outs() << "sleeping\n").flush();
      sleep(120);
    }
    return PreservedAnalyses::all();
  }
};

struct LegacyTestPass : FunctionPass {
  static inline char ID;
  StringRef Mode;
  LegacyTestPass(StringRef Mode) : FunctionPass(ID), Mode(Mode) {}
  StringRef getPassName() const override { return Mode; }
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<DominatorTreeWrapperPass>();
    Usage.setPreservesCFG();
  }
  bool runOnFunction(Function &F) override {
    Mode == "false-claim" ? splitEntry(F) : addInstruction(F);
    return Mode == "false-claim";
  }
};

struct MachineFalseClaimPass : MachineFunctionPass {
  static inline char ID;
  MachineFalseClaimPass() : MachineFunctionPass(ID) {}
  StringRef getPassName() const override { return "machine-false-claim"; }
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineDominatorTreeWrapperPass>();
    Usage.addPreserved<MachineDominatorTreeWrapperPass>();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
  bool runOnMachineFunction(MachineFunction &MF) override {
    MachineBasicBlock &Entry = MF.front(), *Tail = MF.CreateMachineBasicBlock();
    MF.insert(std::next(Entry.getIterator()), Tail);
    Tail->splice(Tail->end(), &Entry, Entry.begin(), Entry.end());
    Tail->transferSuccessorsAndUpdatePHIs(&Entry);
    Entry.addSuccessor(Tail);
    return true;
  }
};

static RegisterTargetPassConfigCallback LegacyCallback([](TargetMachine &,
                                                          legacy::PassManagerBase &Manager,
                                                          TargetPassConfig *Config) {
  StringRef Mode = getenv("TEST_LEGACY_PASS");
  if (Mode == "machine-false-claim")
    Config->insertPass(&LocalStackSlotAllocationID, new MachineFalseClaimPass());
  else if (!Mode.empty())
    Manager.add(new LegacyTestPass(Mode));
});

static bool parsePass(StringRef Name, FunctionPassManager &Manager,
                      ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "needless-none" || Name == "needless-none<preserve>")
    Manager.addPass(NeedlessNonePass{{}, Name.ends_with(">")});
  else if (Name == "updates-tree" || Name == "updates-tree<forget>")
    Manager.addPass(UpdatesTreePass{{}, Name.ends_with(">")});
  else if (Name == "false-claim")
    Manager.addPass(FalseClaimPass());
  else if (Name == "unreported-change")
    Manager.addPass(UnreportedChangePass());
  else if (Name == "crash")
    Manager.addPass(CrashPass());
  else if (Name == "hang")
    Manager.addPass(HangPass());
  else
    return false;
  return true;
}

static bool parseModulePass(StringRef Name, ModulePassManager &Manager,
                            ArrayRef<PassBuilder::PipelineElement>) {
  if (!Name.starts_with("needless-module"))
    return false;
  Manager.addPass(NeedlessModulePass{{}, Name.ends_with(">")});
  return true;
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "test-passes", "1", [](PassBuilder &Builder) {
            Builder.registerPipelineParsingCallback(parsePass);
            Builder.registerPipelineParsingCallback(parseModulePass);
          }};
}
