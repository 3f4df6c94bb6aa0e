// Hashes of code and of analysis results. Like results, they identify blocks by address.

#pragma once

#include "output.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachinePostDominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace pmkit {
using namespace llvm;

// An order-dependent hash. A sum of hashes is order-independent.
struct Hash {
  uint64_t Value = 1;

  template <typename... Ts> [[gnu::always_inline]] Hash &add(Ts... Items) {
    ((Value = (Value ^ (Value >> 29) ^ uint64_t(Items)) * 0x9e3779b97f4a7c15), ...);
    return *this;
  }
};

template <typename... Ts> [[gnu::always_inline]] inline uint64_t hashItems(Ts... Items) {
  return Hash().add(Items..., 0).Value;
}

struct CodeHashes {
  Hash Instructions, Annotations;
  uint64_t Edges = 0;        // The blocks and their successors, both in any order.
  uint64_t BlockNumbers = 0; // A new block can reuse an address, but not a number.
  unsigned BlockCount = 0;
  unsigned NumberEpoch = 0;  // It changes when the blocks are renumbered.

  // Returns the Change flags that do not concern the CFG.
  uint16_t compareCode(const CodeHashes &Old) const {
    if (Instructions.Value != Old.Instructions.Value)
      return IRChanged | InstructionsChanged;
    return Annotations.Value != Old.Annotations.Value ? IRChanged : 0;
  }
};

inline void hashBlock(const BasicBlock &Block, CodeHashes &Hashes) {
  Hash Code = Hashes.Instructions, Annotations = Hashes.Annotations;
  for (const Instruction &I : Block) {
    Code.add(uintptr_t(&I) ^ I.getValueID(), I.getType());
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      // The order of the incoming values has no meaning, and InstCombine changes it unreported.
      uint64_t Incoming = 0;
      for (const Use &Operand : Phi->operands()) {
        Incoming += hashItems(Operand.get(), Phi->getIncomingBlock(Operand));
        Annotations.add(Phi->getIncomingBlock(Operand));
      }
      Code.add(Incoming);
    } else {
      for (const Use &Operand : I.operands())
        Code.add(Operand.get());
    }
    Annotations.add(I.SubclassData << 9 | I.SubclassOptionalData << 1 | I.HasMetadata,
                    I.getDebugLoc().getAsMDNode());
    if (auto *Call = dyn_cast<CallBase>(&I))
      Annotations.add(Call->getAttributes().getRawPointer());
    else if (auto *Compare = dyn_cast<CmpInst>(&I))
      Code.add(Compare->getPredicate());
    else if (auto *GEP = dyn_cast<GetElementPtrInst>(&I))
      Code.add(GEP->getSourceElementType());
    else if (auto *Alloca = dyn_cast<AllocaInst>(&I))
      Code.add(Alloca->getAllocatedType());
    else if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I))
      Code.add(Shuffle->getShuffleMaskForBitcode());
    else if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
      Code.add(Update->getOperation());
    if (I.DebugMarker)
      for (const DbgRecord &Debug : I.getDbgRecordRange())
        Annotations.add(&Debug);
  }
  if (const Instruction *Terminator = Block.getTerminator())
    for (const Use &Operand : Terminator->operands()) // Faster than `successors`.
      if (isa_and_present<BasicBlock>(Operand.get()))
        Hashes.Edges += hashItems(&Block, Operand.get());
  Hashes.Instructions = Code, Hashes.Annotations = Annotations;
}

// Listing an instruction's metadata is slow, so it is hashed separately, and less often. Unless
// IsExact, this covers only branch weights and loop properties.
inline uint64_t hashMetadata(const Function &F, bool IsExact) {
  Hash Result;
  SmallVector<std::pair<unsigned, MDNode *>, 8> Metadata;
  for (const BasicBlock &Block : F) {
    if (IsExact) {
      for (const Instruction &I : Block)
        if (I.hasMetadataOtherThanDebugLoc()) {
          I.getAllMetadataOtherThanDebugLoc(Metadata);
          for (auto [Kind, Node] : Metadata)
            Result.add(uintptr_t(Node) + Kind);
        }
    } else if (const Instruction *Last = Block.getTerminator()) {
      Result.add(Last->getMetadata(LLVMContext::MD_prof), Last->getMetadata(LLVMContext::MD_loop));
    }
  }
  return Result.Value;
}

inline void hashBlock(const MachineBasicBlock &Block, CodeHashes &Hashes) {
  Hash Code = Hashes.Instructions, Annotations = Hashes.Annotations;
  for (const MachineInstr &I : Block.instrs()) {
    Hash &Target = I.isDebugInstr() ? Annotations : Code;
    Target.add(uintptr_t(&I) ^ I.getOpcode());
    Annotations.add(I.getFlags(), I.Info.getOpaqueValue());
    for (const MachineOperand &Operand : I.operands()) {
      uint64_t Kind = uint64_t(Operand.getType() | Operand.SubReg_TargetFlags << 8) << 32;
      if (Operand.isReg()) {
        Target.add(Kind | uint64_t(Operand.IsDef) << 63 | Operand.getReg().id());
        Annotations.add(Operand.IsDeadOrKill | Operand.IsUndef << 1 | Operand.TiedTo << 2);
      } else if (Operand.isImm() || Operand.isMBB()) {
        Target.add(Kind, Operand.Contents.ImmVal);
      } else if (Operand.isRegMask()) {
        Target.add(Operand.getRegMask());
      } else {
        Target.add(size_t(hash_value(Operand)));
      }
    }
  }
  for (const MachineBasicBlock *Successor : Block.successors())
    Hashes.Edges += hashItems(&Block, Successor);
  Annotations.add(Block.getAlignment().value());
  for (const auto &LiveIn : Block.LiveIns)
    Annotations.add(LiveIn.PhysReg.id());
  for (BranchProbability Probability : Block.Probs)
    Annotations.add(Probability.getNumerator());
  Hashes.Instructions = Code, Hashes.Annotations = Annotations;
}

inline void hashAttributes(const GlobalValue &Global, Hash &Annotations) {
  Annotations.add(&Global, Global.getLinkage(), Global.getUnnamedAddr(), Global.getVisibility());
  if (auto *F = dyn_cast<Function>(&Global))
    Annotations.add(F->getAttributes().getRawPointer(), F->getCallingConv());
  else if (auto *Variable = dyn_cast<GlobalVariable>(&Global))
    Annotations.add(Variable->isConstant(), Variable->getAlign().valueOrOne().value());
}

template <typename FunctionT> CodeHashes hashCode(const FunctionT &F) {
  CodeHashes Hashes;
  if constexpr (std::is_same_v<FunctionT, Function>)
    hashAttributes(F, Hashes.Annotations);
  for (const auto &Block : F) {
    Hashes.Instructions.add(&Block);
    hashBlock(Block, Hashes);
    ++Hashes.BlockCount;
    Hashes.BlockNumbers += hashItems(&Block, Block.getNumber());
    Hashes.Edges += hashItems(&Block, &Block == &F.front());
  }
  Hashes.NumberEpoch = F.getBlockNumberEpoch();
  return Hashes;
}

// Covers what a loop pass may change: the loop, its preheader and its exit blocks.
inline CodeHashes hashCode(const Loop &L) {
  SmallVector<BasicBlock *, 16> Blocks;
  L.getUniqueExitBlocks(Blocks);
  append_range(Blocks, L.blocks());
  if (BasicBlock *Preheader = L.getLoopPredecessor())
    Blocks.push_back(Preheader);
  CodeHashes Hashes;
  for (const BasicBlock *Block : Blocks) {
    CodeHashes Own;
    hashBlock(*Block, Own);
    Hashes.Instructions.Value += Own.Instructions.add(Block, 0).Value;
    Hashes.Annotations.Value += Own.Annotations.add(Block, 0).Value;
    Hashes.Edges += Own.Edges + hashItems(Block, Block->getNumber());
  }
  return Hashes;
}

// Covers everything except the bodies of functions. Declarations count as annotations.
inline CodeHashes hashCode(const Module &M) {
  CodeHashes Hashes;
  for (const GlobalValue &Global : M.global_values()) {
    hashAttributes(Global, Hashes.Annotations);
    if (!Global.isDeclaration())
      Hashes.Instructions.add(&Global, isa<Function>(Global) ? nullptr : Global.getOperand(0));
  }
  for (const NamedMDNode &Node : M.named_metadata())
    Hashes.Annotations.add(&Node, Node.getNumOperands());
  return Hashes;
}

// A stale result can refer to deleted blocks, so these two never dereference one. A tree stores its
// nodes by block number: renumbering the blocks breaks it, unless the pass updates it.
template <typename BlockT, bool IsPostDom>
uint64_t hashResult(const DominatorTreeBase<BlockT, IsPostDom> &Tree) {
  uint64_t Sum = 0;
  for (size_t Index = 0; Index < Tree.DomTreeNodes.size(); ++Index)
    if (const auto &Node = Tree.DomTreeNodes[Index])
      Sum += hashItems(Index, Node->getBlock(), Node->getIDom() ? Node->getIDom()->getBlock() : 0);
  return Sum;
}

template <typename BlockT, typename LoopT>
uint64_t hashResult(const LoopInfoBase<BlockT, LoopT> &Loops) {
  uint64_t Sum = Loops.BBMap.size();
  SmallVector<LoopT *, 16> Worklist(Loops.begin(), Loops.end());
  while (!Worklist.empty()) {
    LoopT *L = Worklist.pop_back_val();
    Worklist.append(L->SubLoops.begin(), L->SubLoops.end());
    for (BlockT *Block : L->Blocks)
      Sum += hashItems(Block, L->Blocks.front(), Loops.BBMap.lookup(Block) == L);
  }
  return Sum;
}

// These are hashed only when they are computed.
inline uint64_t hashResult(const BranchProbabilityInfo &Probabilities) {
  uint64_t Sum = 0;
  for (const BasicBlock &Block : *Probabilities.LastF)
    for (unsigned Index = 0; Index < succ_size(&Block); ++Index)
      Sum += hashItems(&Block, Block.getNumber(), Index,
                       Probabilities.getEdgeProbability(&Block, Index).getNumerator());
  return Sum;
}

template <typename FrequenciesT, typename = decltype(&FrequenciesT::getBlockFreq)>
uint64_t hashResult(const FrequenciesT &Frequencies) {
  uint64_t Sum = 0;
  for (const auto &Block : *Frequencies.getFunction())
    Sum += hashItems(&Block, Block.getNumber(), Frequencies.getBlockFreq(&Block).getFrequency());
  return Sum;
}

// The analyses that can be computed again for verification, for both IR and machine code.
enum AnalysisFamily { DomTreeFamily, PostDomTreeFamily, LoopsFamily, FamilyCount };

struct ReferenceHashes {
  uint64_t Results[FamilyCount] = {};
  uint64_t LoopBlockNumbers = 0;
  bool HasInfiniteLoop = false; // The post-dominator tree then depends on the order of the blocks.
};

template <typename TreeT, typename PostTreeT, typename LoopsT, typename FunctionT>
ReferenceHashes computeReferenceHashes(FunctionT &F) {
  if (F.empty())
    return {};
  TreeT Tree(F);
  PostTreeT PostTree(F);
  LoopsT Loops;
  Loops.analyze(Tree);
  ReferenceHashes Hashes = {{hashResult(Tree), hashResult(PostTree), hashResult(Loops)}};
  for (const auto &Entry : Loops.BBMap)
    Hashes.LoopBlockNumbers += hashItems(Entry.first, Entry.first->getNumber());
  for (auto *Root : PostTree.roots())
    Hashes.HasInfiniteLoop |= !successors(Root).empty();
  return Hashes;
}

} // namespace pmkit
