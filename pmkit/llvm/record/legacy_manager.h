// Observes the legacy pass manager. It has no instrumentation, so this hooks the virtual functions
// of the scheduled passes. No pass is added, and the schedule is unchanged.

#pragma once

#include "hooks.h"
#include "recorder.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/CallGraphSCCPass.h"
#include "llvm/Analysis/LoopPass.h"
#include "llvm/Analysis/RegionInfo.h"
#include "llvm/Analysis/RegionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

namespace pmkit::legacy_manager {

using Scope = SmallVector<CodeState *, 2>;

struct Instance {
  uint32_t Row = 0, PreservedSet = 0;
  AnalysisUsage *Usage = nullptr;
  bool IsMachine = false, IsAnalysis = false;
  bool HasResult = false; // It is an analysis, or another pass requires it.
  bool IsLive = false;    // It has run, and has not been freed.
  uint32_t Unit = 0;
  CodeState *State = nullptr;
};

struct Observer {
  Recorder *R = nullptr;
  MachineModuleInfo *MMI = nullptr;
  std::map<const Pass *, Instance> Instances;
  DenseSet<const Pass *> NestedManagers; // The function managers in call graph managers.
  StringMap<uint32_t> SCCUnits;
  DenseMap<uint64_t, uint32_t> RegionUnits;
  uint32_t LastPass = 0;
};
inline Observer &O = *new Observer;

inline AnalysisID getFamilyID(bool IsMachine, int Family) {
  static const AnalysisID IDs[2][FamilyCount] = {
      {&DominatorTreeWrapperPass::ID, &PostDominatorTreeWrapperPass::ID, &LoopInfoWrapperPass::ID},
      {&MachineDominatorTreeWrapperPass::ID, &MachinePostDominatorTreeWrapperPass::ID,
       &MachineLoopInfoWrapperPass::ID}};
  return IDs[IsMachine][Family];
}

inline AnalysisFamily getFamily(const Pass &P, bool IsMachine) {
  int Family = 0;
  while (Family < FamilyCount && P.getPassID() != getFamilyID(IsMachine, Family))
    ++Family;
  return AnalysisFamily(Family);
}

template <typename WrapperT> WrapperT *castWrapper(Pass &P) {
  return P.getPassID() == &WrapperT::ID ? static_cast<WrapperT *>(&P) : nullptr;
}

inline ResultView getView(Pass &P) {
  if (auto *Wrapper = castWrapper<DominatorTreeWrapperPass>(P))
    return &Wrapper->getDomTree();
  if (auto *Wrapper = castWrapper<PostDominatorTreeWrapperPass>(P))
    return &Wrapper->getPostDomTree();
  if (auto *Wrapper = castWrapper<LoopInfoWrapperPass>(P))
    return &Wrapper->getLoopInfo();
  if (auto *Wrapper = castWrapper<MachineDominatorTreeWrapperPass>(P))
    return &Wrapper->getDomTree();
  if (auto *Wrapper = castWrapper<MachinePostDominatorTreeWrapperPass>(P))
    return &Wrapper->getPostDomTree();
  if (auto *Wrapper = castWrapper<MachineLoopInfoWrapperPass>(P))
    return &Wrapper->getLI();
  if (auto *Wrapper = castWrapper<BranchProbabilityInfoWrapperPass>(P))
    return &Wrapper->getBPI();
  if (auto *Wrapper = castWrapper<BlockFrequencyInfoWrapperPass>(P))
    return &Wrapper->getBFI();
  if (auto *Wrapper = castWrapper<MachineBlockFrequencyInfoWrapperPass>(P))
    return &Wrapper->getMBFI();
  return {};
}

// The hit belongs to the running pass's unit, even if the result is the module's.
inline void addHit(const Pass *Provider) {
  if (auto Entry = O.Instances.find(Provider); Entry != O.Instances.end())
    O.R->addHit(Entry->second.Row, O.R->Stack.back().Unit);
}

inline void freeResult(Instance &Self) {
  if (std::exchange(Self.IsLive, false) && Self.HasResult) {
    O.R->discardResult(Self.State, Self.Row);
    O.R->emitRecord({Free, 0, Self.Row, Self.Unit, O.LastPass});
  }
}

// Records what PMDataManager::removeNotPreservedAnalysis is about to erase.
inline void invalidateResults(PMDataManager &Manager, const Instance &Self) {
  std::map<uint32_t, Instance *> Erased;
  auto CollectErased = [&](DenseMap<AnalysisID, Pass *> *Available) {
    for (auto [ID, Provider] : *Available)
      if (auto Entry = O.Instances.find(Provider);
          Entry != O.Instances.end() && Entry->second.HasResult && Entry->second.IsLive &&
          !is_contained(Self.Usage->getPreservedSet(), ID))
        Erased[Entry->second.Row] = &Entry->second;
  };
  CollectErased(Manager.getAvailableAnalysis());
  for (auto *Inherited : Manager.InheritedAnalysis)
    if (Inherited)
      CollectErased(Inherited);
  for (auto [Row, Provider] : Erased) {
    O.R->discardResult(Provider->State, Row);
    O.R->emitRecord({Invalidate, 0, Row, Provider->Unit, Self.Row});
  }
}

// Sets the unit of Self, and returns the code that it may change.
inline Scope enterUnit(Instance &Self, Module *) {
  Scope States = O.R->getModuleScope();
  if (O.MMI)
    for (Function &F : *O.R->ModuleState.M)
      if (MachineFunction *MF = O.MMI->getMachineFunction(F))
        States.push_back(&O.R->getMachineState(F, MF));
  return States;
}

inline Scope enterUnit(Instance &Self, CallGraphSCC *SCC) {
  Scope States;
  json::Array Members;
  std::string Name;
  for (CallGraphNode *Node : *SCC)
    if (Function *F = Node->getFunction()) {
      States.push_back(&O.R->getState(*F));
      Members.push_back(States.back()->Unit);
      Name += (Name.empty() ? "" : ", ") + F->getName().str();
    }
  uint32_t &Unit = O.SCCUnits[Name];
  Self.Unit = Unit = Unit ? Unit : O.R->addUnit("cgscc", "(" + Name + ")", std::move(Members));
  return States;
}

inline Scope enterUnit(Instance &Self, Function *F) {
  Self.State = Self.IsMachine ? &O.R->getMachineState(*F, nullptr) : &O.R->getState(*F);
  Self.Unit = Self.State->Unit;
  return {Self.State};
}

inline Scope enterUnit(Instance &Self, Loop *L) {
  Self.Unit = O.R->getLoopUnit(*L);
  return {&O.R->getState(*L->getHeader()->getParent())};
}

inline Scope enterUnit(Instance &Self, Region *R) {
  CodeState &State = O.R->getState(*R->getEntry()->getParent());
  uint32_t &Unit = O.RegionUnits[hashItems(State.Unit, R->getEntry(), R->getExit())];
  if (!Unit) {
    std::string Exit = R->getExit() ? getBlockName(*R->getExit()) : "<Function Return>";
    std::string Name = getBlockName(*R->getEntry()) + " => " + Exit;
    Unit = O.R->addUnit("region", Name, json::Array{State.Unit});
  }
  Self.Unit = Unit;
  return {&State};
}

// A pass can create or free a machine function.
inline void updateMachineFunctions(const Scope &States) {
  for (CodeState *State : States)
    if (State->IsMachine && !State->isDeleted())
      State->MF = O.MMI->getMachineFunction(*State->getFunction());
}

inline void beginRun(Pass &P, Instance &Self, const Scope &States, const Loop *L) {
  updateMachineFunctions(States);
  if (Self.IsAnalysis)
    O.R->beginAnalysis(Self.Row, Self.Unit, States);
  else
    O.R->beginPass(Self.Row, Self.Unit, States, L);
  for (AnalysisID ID : Self.Usage->getRequiredSet())
    addHit(P.getResolver()->findImplPass(ID));
}

inline void endRun(Pass &P, Instance &Self, bool IsReported) {
  Recorder::Pause Pause(*O.R);
  bool PreservesAll = !IsReported || Self.Usage->getPreservesAll();
  if (!PreservesAll)
    invalidateResults(P.getResolver()->getPMDataManager(), Self);
  updateMachineFunctions(O.R->Stack.back().Scope);
  auto IsClaimed = [&](const CodeState &State, int Family) {
    return PreservesAll ||
           is_contained(Self.Usage->getPreservedSet(), getFamilyID(State.IsMachine, Family));
  };
  uint16_t Flags = O.R->measureScope(IsReported, /*IsUnitAlive=*/!IsReported, IsClaimed);
  Self.IsLive = true;
  O.LastPass = Self.Row;
  if (!Self.IsAnalysis)
    return O.R->endPass(Flags, IsReported ? Self.PreservedSet : 0);
  // A machine pass does nothing on an available_externally function.
  bool HasRun = Self.State && Self.State->hasBlocks();
  O.R->endAnalysis(P.getPassID(), Self.State, HasRun ? getView(P) : ResultView(),
                   getFamily(P, Self.IsMachine));
}

template <typename UnitT> bool recordRun(Pass *P, UnitT *IR, function_ref<bool()> Run) {
  auto Entry = O.Instances.find(P);
  if (Entry == O.Instances.end())
    return Run();
  Instance &Self = Entry->second;
  {
    Recorder::Pause Pause(*O.R);
    freeResult(Self);
    Scope States = enterUnit(Self, IR);
    beginRun(*P, Self, P->getAsPMDataManager() ? Scope() : States, asLoop(IR));
  }
  bool IsReported = Run();
  endRun(*P, Self, IsReported);
  return IsReported;
}

// The hook for Member, which is runOnModule, runOnSCC, runOnFunction, runOnLoop or runOnRegion.
template <auto Member, typename UnitT, typename... ExtraTs>
bool runPass(Pass *P, UnitT *IR, ExtraTs... Extras) {
  auto Run = [&] { return callOriginal<bool>(P, getSlotIndex(Member), IR, Extras...); };
  return recordRun(P, IR, Run);
}

// A call graph manager runs its function managers through a function that is not virtual.
inline void hookNestedFunctionManagers() {
  static Redirection Hook(
      "_ZN4llvm13FPPassManager13runOnFunctionERNS_8FunctionE", +[](FPPassManager *P, Function *F) {
        auto Run = [&] {
          Hook.setEnabled(false);
          bool IsChanged = P->runOnFunction(*F);
          Hook.setEnabled(true);
          return IsChanged;
        };
        return O.NestedManagers.contains(P) ? recordRun(P, F, Run) : Run();
      });
}

inline void releaseMemory(Pass *P) {
  if (auto Entry = O.Instances.find(P); Entry != O.Instances.end()) {
    Recorder::Pause Pause(*O.R);
    freeResult(Entry->second);
  }
  callOriginal<void>(P, getSlotIndex(&Pass::releaseMemory));
}

inline Pass *getAnalysisIfAvailable(AnalysisResolver *Resolver, AnalysisID ID) {
  Pass *Provider = Resolver->getPMDataManager().findAnalysisPass(ID, true);
  if (O.R && O.R->Stack.size() > 1)
    addHit(Provider);
  return Provider;
}

template <auto Member, typename... ArgTs> void hookRun(Pass &P) {
  hookVirtual(&P, getSlotIndex(Member), runPass<Member, ArgTs...>);
  hookVirtual(&P, getSlotIndex(&Pass::releaseMemory), releaseMemory);
}

// Hooks the function that runs P, and returns the kind of P.
inline const char *hookPass(Pass &P, bool IsMachine) {
  switch (P.getPassKind()) {
  case PT_Loop:
    hookRun<&LoopPass::runOnLoop, Loop, LPPassManager *>(P);
    return "loop";
  case PT_CallGraphSCC:
    hookRun<&CallGraphSCCPass::runOnSCC, CallGraphSCC>(P);
    return "cgscc";
  case PT_Function:
    hookRun<&FunctionPass::runOnFunction, Function>(P);
    return IsMachine ? "machine-function" : "function";
  case PT_Module:
    if (P.getAsImmutablePass())
      return "immutable";
    hookRun<&ModulePass::runOnModule, Module>(P);
    return "module";
  default:
    hookRun<&RegionPass::runOnRegion, Region, RGPassManager *>(P);
    return "region";
  }
}

// Returns the argument of each of IDs or, for a pass that is not registered, its row.
inline json::Array getReferences(ArrayRef<AnalysisID> IDs, ArrayRef<Pass *> Schedule) {
  json::Array References;
  for (AnalysisID ID : IDs) {
    auto Scheduled = find_if(Schedule, [&](Pass *P) { return P->getPassID() == ID; });
    if (Scheduled != Schedule.end())
      References.push_back(O.Instances[*Scheduled].Row);
    else if (const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(ID))
      References.push_back(toText(Info->getPassArgument()));
  }
  return References;
}

inline void addInstance(Pass &P, uint32_t Parent, std::vector<Pass *> &Schedule) {
  Instance &Self = O.Instances[&P] = {};
  PMDataManager *Manager = P.getAsPMDataManager();
  // LLVM is often built without RTTI, but only a MachineFunctionPass creates this printer.
  std::unique_ptr<Pass> Printer(P.createPrinterPass(nulls(), ""));
  Self.IsMachine = Printer && Printer->getPassID() == &MachineFunctionPrinterPassID;
  json::Object Fields{{"name", toText(P.getPassName())},
                      {"kind", hookPass(P, Self.IsMachine)},
                      {"parent", Parent}};
  if (const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(P.getPassID())) {
    Fields["key"] = toText(Info->getPassArgument());
    Fields["cfg_only"] = Info->isCFGOnlyPass();
    Self.IsAnalysis = Info->isAnalysis();
  }
  if (AnalysisFamily Family = getFamily(P, Self.IsMachine); Family != FamilyCount)
    Fields["break_flag"] = BrokeDomTree << Family;
  Self.Row = O.R->Passes.addRow(std::move(Fields));
  Schedule.push_back(&P);
  if (!Manager)
    return;
  for (Pass *Child : Manager->PassVector) {
    addInstance(*Child, Self.Row, Schedule);
    if (Manager->getPassManagerType() == PMT_CallGraphPassManager && Child->getAsPMDataManager()) {
      O.NestedManagers.insert(Child);
      hookNestedFunctionManagers();
    }
  }
}

inline void addSchedule(PMTopLevelManager &Top) {
  std::vector<Pass *> Schedule;
  for (ImmutablePass *P : Top.getImmutablePasses()) {
    addInstance(*P, 0, Schedule);
    if (auto *Wrapper = castWrapper<MachineModuleInfoWrapperPass>(*P))
      O.MMI = &Wrapper->getMMI();
  }
  for (PMDataManager *Manager : Top.PassManagers) {
    if (Manager->getPassManagerType() != PMT_ModulePassManager)
      addInstance(*Manager->getAsPass(), 0, Schedule); // An on-the-fly manager.
    else
      for (Pass *P : Manager->PassVector)
        addInstance(*P, 0, Schedule);
  }
  DenseSet<AnalysisID> RequiredIDs;
  for (Pass *P : Schedule) {
    AnalysisUsage *Usage = O.Instances[P].Usage = Top.findAnalysisUsage(P);
    RequiredIDs.insert_range(Usage->getRequiredSet());
  }
  AnalysisUsage CFGUsage;
  CFGUsage.setPreservesCFG();
  DenseMap<const AnalysisUsage *, uint32_t> PreservedSetRows;
  for (Pass *P : Schedule) {
    Instance &Self = O.Instances[P];
    const AnalysisUsage &Usage = *Self.Usage;
    // Some analyses, such as LiveIntervals, are not registered as one.
    bool IsRequired = RequiredIDs.contains(P->getPassID());
    Self.IsAnalysis |= IsRequired && Usage.getPreservesAll();
    Self.HasResult = Self.IsAnalysis || IsRequired;
    if (uint32_t &Row = PreservedSetRows[&Usage]; !Usage.getPreservesAll()) {
      // Passes that were registered after this one's getAnalysisUsage do not count.
      bool PreservesCFG = all_of(CFGUsage.getPreservedSet(), [&](AnalysisID ID) {
        return !RequiredIDs.contains(ID) || is_contained(Usage.getPreservedSet(), ID);
      });
      if (!Row)
        Row = O.R->PreservedSets.addRow(json::Object{
            {"cfg", PreservesCFG}, {"analyses", getReferences(Usage.getPreservedSet(), Schedule)}});
      Self.PreservedSet = Row;
    }
    const char *Role = P->getAsPMDataManager() ? "manager" : Self.IsAnalysis ? "analysis" : "pass";
    json::Object Fields{{"role", Role},
                        {"requires", getReferences(Usage.getRequiredSet(), Schedule)},
                        {"transitive", getReferences(Usage.getRequiredTransitiveSet(), Schedule)},
                        {"uses", getReferences(Usage.getUsedSet(), Schedule)},
                        {"preserved", Self.PreservedSet}};
    O.R->Passes.updateRow(Self.Row, std::move(Fields));
  }
}

// A top-level manager initializes its function managers after scheduling, before any pass runs.
inline bool initializeManager(FPPassManager *Manager, Module *M) {
  if (!O.R) {
    const char *Symbol = "_ZNK4llvm16AnalysisResolver22getAnalysisIfAvailableEPKv";
    O.R = new Recorder(*M, "legacy", bool(Redirection(Symbol, getAnalysisIfAvailable)));
  }
  if (O.R->Stack.size() == 1 && !O.Instances.count(Manager))
    addSchedule(*Manager->getTopLevelManager());
  return callOriginal<bool>(Manager, getSlotIndex(&Pass::doInitialization), M);
}

inline void installHooks() {
  hookVirtual(new FPPassManager, getSlotIndex(&Pass::doInitialization), initializeManager);
}

} // namespace pmkit::legacy_manager
