#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

// Replaces x * 2^k with x << k. Returns true if it changed F.
static bool replaceMultiplications(Function &F) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (I.getOpcode() != Instruction::Mul)
      continue;
    auto *Factor = dyn_cast<ConstantInt>(I.getOperand(1));
    if (!Factor || !Factor->getValue().isPowerOf2())
      continue;
    unsigned K = Factor->getValue().logBase2();
    I.replaceAllUsesWith(IRBuilder<>(&I).CreateShl(I.getOperand(0), K, "shl"));
    I.eraseFromParent();
    Changed = true;
  }
  return Changed;
}

// Inserts `if (divisor == 0) trap` before each division. Returns true if it changed F.
static bool insertChecks(Function &F, DomTreeUpdater *DTU) {
  SmallVector<Instruction *> Divisions;
  for (Instruction &I : instructions(F))
    if (I.isIntDivRem() && I.getType()->isIntegerTy())
      Divisions.push_back(&I);
  for (Instruction *I : Divisions) {
    Value *IsZero = IRBuilder<>(I).CreateIsNull(I->getOperand(1), "is.zero");
    Instruction *End = SplitBlockAndInsertIfThen(IsZero, I, /*Unreachable=*/true, nullptr, DTU);
    IRBuilder<>(End).CreateIntrinsic(Intrinsic::trap, {});
    End->getParent()->setName("trap");
    I->getParent()->setName("checked");
  }
  return !Divisions.empty();
}
