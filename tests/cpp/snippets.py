"""Builds small pieces of C++. The first line of `body` is line 2."""

TREE, LOOPS = "DominatorTreeWrapperPass", "LoopInfoWrapperPass"


def make_usage(body, prefix=""):
    return f"{prefix}void P::getAnalysisUsage(AnalysisUsage &AU) const {{\n{body}\n}}\n"


def make_run(body, parameters="Function &F, FunctionAnalysisManager &AM", prefix=""):
    return f"{prefix}PreservedAnalyses P::run({parameters}) {{\n{body}\n}}\n"
