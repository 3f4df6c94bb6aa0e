struct CheckDivisionPass : PassInfoMixin<CheckDivisionPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    if (!insertChecks(F, nullptr))
      return PreservedAnalyses::all();
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  }
};
