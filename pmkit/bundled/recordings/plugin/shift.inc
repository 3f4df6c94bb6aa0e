struct MulToShiftPass : PassInfoMixin<MulToShiftPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    if (!replaceMultiplications(F))
      return PreservedAnalyses::all();
    return PreservedAnalyses::none();
  }
};
