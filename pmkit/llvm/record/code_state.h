// What the recorder knows about the module, a function or a machine function.

#pragma once

#include "fingerprints.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/ValueHandle.h"

namespace pmkit {

constexpr unsigned MaxExactMetadataBlocks = 16;

// A result that a pass manager holds. It is type-erased, as the two managers wrap it differently.
struct ResultView {
  const void *Object = nullptr;
  uint64_t (*Hasher)(const void *) = nullptr;

  ResultView() = default;
  template <typename ResultT>
  ResultView(const ResultT *Result)
      : Object(Result), Hasher([](const void *R) { return hashResult(*(const ResultT *)R); }) {}

  uint64_t computeHash() const { return Hasher(Object); }
};

struct TrackedResult {
  uint32_t Analysis = 0;
  ResultView View;       // Empty once the manager has discarded it.
  uint64_t LastHash = 0; // As it was computed, last verified or discarded.
  uint64_t DiscardEpoch = 0;
  bool IsStale = false;
};

// Block numbers, each followed by the number of its successors and their block numbers.
using FlatCFG = std::vector<unsigned>;

template <typename FunctionT> FlatCFG flattenCFG(const FunctionT &F) {
  FlatCFG Numbers;
  for (const auto &Block : F) {
    Numbers.insert(Numbers.end(), {unsigned(Block.getNumber()), unsigned(succ_size(&Block))});
    for (const auto *Successor : successors(&Block))
      Numbers.push_back(Successor->getNumber());
  }
  return Numbers;
}

// Returns a row of the snapshot table. A block that Labels lacks is labeled with its number.
inline json::Object makeSnapshot(const FlatCFG &CFG, StringRef Text = "",
                                 const DenseMap<unsigned, std::string> &Labels = {}) {
  json::Array Blocks, Successors;
  DenseMap<uint64_t, unsigned> Indices;
  for (size_t I = 0; I < CFG.size(); I += 2 + CFG[I + 1]) {
    Indices[CFG[I]] = Blocks.size();
    Blocks.push_back(toText(Labels.lookup_or(CFG[I], "bb." + std::to_string(CFG[I]))));
  }
  for (size_t I = 0; I < CFG.size(); I += 2 + CFG[I + 1]) {
    json::Array Row;
    for (unsigned Number : ArrayRef(CFG).slice(I + 2, CFG[I + 1]))
      Row.push_back(Indices.lookup(Number));
    Successors.push_back(std::move(Row));
  }
  return json::Object{
      {"text", toText(Text)}, {"blocks", std::move(Blocks)}, {"successors", std::move(Successors)}};
}

struct CodeState {
  uint32_t Unit = 0;
  Module *M = nullptr; // Only for the module.
  WeakVH Handle;       // The function, or null after its deletion.
  bool IsMachine = false, IsChosen = false;
  MachineFunction *MF = nullptr; // Null before instruction selection. Set before every scan.
  CodeState *MachineState = nullptr;

  uint64_t ScanEpoch = 0; // The recorder's epoch at the last scan, or 0.
  CodeHashes Hashes;
  uint64_t MetadataHash = 0;
  // Since the last scan, loop passes have run with only their loops hashed, or also changed those.
  bool IsPartlyScanned = false, HasUnscannedChanges = false;
  ReferenceHashes References;
  FlatCFG CFG, PreviousCFG;
  TrackedResult Results[FamilyCount];

  DenseMap<const Loop *, uint32_t> LoopUnits;     // For the current LoopInfo.
  DenseMap<uint64_t, uint32_t> LoopUnitsByHeader; // Across recomputations of LoopInfo.

  Function *getFunction() const { return cast_or_null<Function>((Value *)Handle); }
  bool isDeleted() const { return !M && !Handle; }
  bool hasBlocks() const { return !CFG.empty(); }

  // Hashes the code, and returns the Change flags relative to the previous scan.
  uint16_t scanCode(bool IsReported) {
    CodeHashes Old = Hashes;
    Hashes = M ? hashCode(*M) : !IsMachine ? hashCode(*getFunction())
                                : MF       ? hashCode(*MF)
                                           : CodeHashes();
    bool HasNewNumbers = Hashes.BlockNumbers != Old.BlockNumbers;
    bool IsRenumbered = Hashes.NumberEpoch != Old.NumberEpoch;
    uint16_t Flags = Hashes.compareCode(Old) | (HasNewNumbers ? IRChanged : 0);
    if (!M && !IsMachine && (Flags || IsReported)) {
      bool IsExact = IsChosen || Hashes.BlockCount <= MaxExactMetadataBlocks;
      uint64_t OldMetadata = std::exchange(MetadataHash, hashMetadata(*getFunction(), IsExact));
      Flags |= MetadataHash != OldMetadata ? IRChanged : 0;
    }
    if (std::exchange(HasUnscannedChanges, false))
      Flags = 0; // They are already recorded.
    IsPartlyScanned = false;
    if (Hashes.Edges != Old.Edges || (HasNewNumbers && !IsRenumbered))
      Flags |= IRChanged | InstructionsChanged | CFGChanged;
    PreviousCFG.clear();
    if (!(Flags & CFGChanged) && !HasNewNumbers)
      return Flags;

    ReferenceHashes Previous = References;
    PreviousCFG = std::move(CFG);
    if (!IsMachine) {
      Function &F = *getFunction();
      CFG = flattenCFG(F);
      References = computeReferenceHashes<DominatorTree, PostDominatorTree, LoopInfo>(F);
    } else if (MF) {
      CFG = flattenCFG(*MF);
      References = computeReferenceHashes<MachineDominatorTree, MachinePostDominatorTree,
                                          MachineLoopInfo>(*MF);
    } else {
      CFG = {}, References = {};
    }
    for (int Family = 0; Family < FamilyCount; ++Family)
      if (References.Results[Family] != Previous.Results[Family])
        Flags |= BrokeDomTree << Family;
    if (!IsRenumbered && References.LoopBlockNumbers != Previous.LoopBlockNumbers)
      Flags |= BrokeDomTree << LoopsFamily;
    return Flags;
  }

  json::Object printSnapshot() const {
    std::string Text;
    raw_string_ostream Stream(Text);
    if (IsMachine) {
      MF->print(Stream);
      return makeSnapshot(flattenCFG(*MF), Text);
    }
    Function &F = *getFunction();
    F.print(Stream);
    ModuleSlotTracker Slots(F.getParent(), /*ShouldInitializeAllMetadata=*/false);
    Slots.incorporateFunction(F);
    DenseMap<unsigned, std::string> Labels;
    for (const BasicBlock &Block : F)
      Labels[Block.getNumber()] =
          Block.hasName() ? Block.getName().str() : std::to_string(Slots.getLocalSlot(&Block));
    return makeSnapshot(flattenCFG(F), Text, Labels);
  }
};

} // namespace pmkit
